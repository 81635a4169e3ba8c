#include "server/query/canonical_set.h"

#include <algorithm>

namespace gslb {
namespace {

struct RdataCollector {
  RdataList operator()(RdataList rdatas) const { return rdatas; }

  RdataList operator()(NameView target) {
    block.add(target.wire());
    return block.list();
  }

  RdataList operator()(Addresses addresses) {
    for (const IpAddress& address : addresses) block.add(address.bytes());
    return block.list();
  }

  RdataList operator()(const HintedBindings& bindings) {
    std::array<uint8_t, kMaxTcpReplySize> buffer;
    for (const Bytes rdata : bindings.rdatas) {
      WireWriter writer(buffer);
      bindings.write(rdata, owner, writer);
      block.add(writer.written());
    }
    return block.list();
  }

  NameView owner;
  RdataBlock block;
};

}  // namespace

CanonicalRRset canonical_set(const ReplySet& set, uint32_t longest_ttl) {
  RdataCollector collector{set.owner};
  return {set.owner, set.type, longest_ttl, std::visit(collector, set.data)};
}

uint32_t longest_ttl(const Model& model, const RRset& steered) noexcept {
  if (steered.type == RecordType::kHttps) return steered.ttl;
  const Service& service = model.services[steered.service];
  return std::max(service.ttl, service.min_ttl).count();
}

}  // namespace gslb
