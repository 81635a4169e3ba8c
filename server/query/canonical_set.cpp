#include "server/query/canonical_set.h"

#include <algorithm>

namespace gslb::query {
namespace {

struct RdataCollector {
  zones::RdataList operator()(zones::RdataList rdatas) const { return rdatas; }

  zones::RdataList operator()(zones::NameView target) {
    block.add(target.wire());
    return block.list();
  }

  zones::RdataList operator()(Addresses addresses) {
    for (const IpAddress& address : addresses) block.add(address.bytes());
    return block.list();
  }

  zones::RdataList operator()(const HintedBindings& bindings) {
    std::array<uint8_t, kMaxTcpReplySize> buffer;
    for (const zones::Bytes rdata : bindings.rdatas) {
      zones::WireWriter writer(buffer);
      bindings.write(rdata, owner, writer);
      block.add(writer.written());
    }
    return block.list();
  }

  zones::NameView owner;
  zones::RdataBlock block;
};

}  // namespace

zones::CanonicalRRset canonical_set(const ReplySet& set, uint32_t longest_ttl) {
  RdataCollector collector{set.owner};
  return {set.owner, set.type, longest_ttl, std::visit(collector, set.data)};
}

uint32_t longest_ttl(const model::Model& model, const zones::RRset& steered) noexcept {
  if (steered.type == zones::RecordType::kHttps) return steered.ttl;
  const model::Service& service = model.services[steered.service];
  return std::max(service.ttl, service.min_ttl).count();
}

}  // namespace gslb::query
