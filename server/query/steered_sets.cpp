#include "server/query/steered_sets.h"

#include <algorithm>

#include "server/query/hinted_bindings.h"

namespace gslb::query {
namespace {

class SteeredSetMaker {
 public:
  SteeredSetMaker(const Snapshot& snapshot, const Query& query, Reply& reply) noexcept
      : catalog_(*snapshot.catalog), table_(*snapshot.table), reply_(reply), query_(query) {}

  // Returns the answer's fingerprint, or nothing when the service gives none.
  std::optional<uint64_t> add_choice(zones::NameView owner, const zones::RRset& rrset) noexcept {
    const Family family = steered_family(rrset.type);
    const steering::Decision decision = decide(rrset.service, family);
    const bool is_cname = rrset.type == zones::RecordType::kCname;
    if (is_cname ? decision.answer == nullptr : decision.addresses.empty()) return std::nullopt;

    const model::EndpointId endpoint = decision.endpoint;
    // Filled in place: copying a struct just after writing its fields stalls the processor.
    ReplySet& set = reply_.sets.emplace();
    set.type = rrset.type;
    set.ttl = decision.ttl;
    set.owner = owner;
    if (is_cname) {
      set.data = catalog_.alias_target(rrset.service, endpoint);
    } else {
      set.data = decision.addresses;
    }
    lengthen_scope(decision.scope);
    reply_.steered = {rrset.service, endpoint, family, query_.client, decision.scope, decision.ttl};
    return decision.fingerprint;
  }

  // A family whose answer would be SERVFAIL gets no hint, but the record is still of use.
  uint64_t add_hinted(zones::NameView owner, const zones::RRset& rrset) noexcept {
    const model::Service& service = catalog_.model->services[rrset.service];
    HintedBindings bindings{.rdatas = rrset.rdatas};
    std::array<uint64_t, 2> fingerprints{};
    uint32_t ttl = rrset.ttl;
    for (const Family family : kFamilies) {
      if (!service.pool->serves(family)) continue;
      const steering::Decision decision = decide(rrset.service, family);
      bindings.hints[static_cast<size_t>(family)] = decision.addresses;
      if (!decision.addresses.empty())
        fingerprints[static_cast<size_t>(family)] = decision.fingerprint;
      ttl = std::min(ttl, decision.ttl);
      lengthen_scope(decision.scope);
    }
    reply_.sets.add({.type = rrset.type, .ttl = ttl, .owner = owner, .data = bindings});
    return fingerprint_of_hints(fingerprints);
  }

 private:
  [[nodiscard]] steering::Decision decide(model::ServiceId service, Family family) const noexcept {
    return table_.decide(*catalog_.atlas, service, family, query_.client,
                         &reply_.merged[static_cast<size_t>(family)], query_.lead.placement);
  }

  void lengthen_scope(uint8_t scope) noexcept {
    // ::ffff:0:0/96 itself is steered by the resolver, which must not hold for the rest of IPv6.
    const bool was_mapped = query_.edns && query_.edns->subnet && is_mapped(*query_.edns->subnet);
    if (was_mapped && (scope > 0 || !query_.client.subnet)) scope += kMappedPrefixLength;
    reply_.scope = std::max(reply_.scope, scope);
  }

  const Catalog& catalog_;
  const steering::Table& table_;
  Reply& reply_;
  const Query& query_;
};

}  // namespace

std::optional<uint64_t> add_steered_set(const Snapshot& snapshot, const Query& query,
                                        zones::NameView owner, const zones::RRset& rrset,
                                        Reply& reply) noexcept {
  if (snapshot.table == nullptr) {
    reply.fail(ExtendedError::kNotReady);
    return std::nullopt;
  }
  SteeredSetMaker maker(snapshot, query, reply);
  if (rrset.type == zones::RecordType::kHttps) return maker.add_hinted(owner, rrset);
  if (const auto fingerprint = maker.add_choice(owner, rrset)) return fingerprint;
  reply.fail(std::nullopt);
  return std::nullopt;
}

}  // namespace gslb::query
