#include "server/query/hinted_bindings.h"

#include "base/hash.h"
#include "zones/rdata.h"

namespace gslb {
namespace {

Bytes take_parameters_below(uint16_t key, Bytes& parameters) noexcept {
  const Bytes all = parameters;
  for (WireReader reader(all); !reader.at_end() && reader.u16() < key;) {
    reader.sized();
    parameters = reader.rest();
  }
  return all.first(all.size() - parameters.size());
}

}  // namespace

// Keys must ascend (RFC 9460 §2.2), so each hint goes in its place, instead of any written there.
void HintedBindings::write(Bytes rdata, NameView owner, WireWriter& writer) const noexcept {
  const ServiceBinding binding(rdata);
  if (!binding.points_at(owner)) return writer.put(rdata);
  Bytes parameters = binding.parameters;
  writer.put(rdata.first(rdata.size() - parameters.size()));
  for (const Family family : kFamilies) {
    const std::optional<Addresses>& hint = hints[static_cast<size_t>(family)];
    if (!hint) continue;
    const uint16_t key = ServiceBinding::hint_key(family);
    writer.put(take_parameters_below(key, parameters));
    take_parameters_below(key + 1, parameters);
    if (hint->empty()) continue;
    writer.u16(key);
    writer.sized_by([&] {
      for (const IpAddress& address : *hint) writer.put(address.bytes());
    });
  }
  writer.put(parameters);
}

HintedBindings hinted_bindings(const RRset& https, const Service& service,
                               const AnswerPair& answers) noexcept {
  HintedBindings bindings{.rdatas = https.rdatas};
  for (const Family family : kFamilies) {
    if (!service.serves(family)) continue;
    const SteeredAnswer* answer = answers[static_cast<size_t>(family)];
    bindings.hints[static_cast<size_t>(family)] =
        answer == nullptr ? Addresses() : Addresses(answer->addresses);
  }
  return bindings;
}

uint64_t fingerprint_of(const AnswerPair& answers) noexcept {
  uint64_t fingerprint = stable_hash("hints");
  for (const SteeredAnswer* answer : answers) {
    fingerprint = mix(fingerprint + (answer == nullptr ? 0 : answer->fingerprint));
  }
  return fingerprint;
}

}  // namespace gslb
