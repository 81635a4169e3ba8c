#include "server/query/steered_sets.h"

#include <algorithm>

namespace gslb {
namespace {

constexpr uint8_t kMappedPrefixLength = 96;

class SteeredSetMaker {
 public:
  SteeredSetMaker(const Snapshot& snapshot, const Query& query, Reply& reply) noexcept
      : catalog_(*snapshot.catalog), table_(*snapshot.table), reply_(reply), client_{query.source} {
    if (!query.edns || !query.edns->subnet) return;
    Prefix subnet = *query.edns->subnet;
    is_mapped_ = !subnet.address.is_v4() && subnet.address.is_v4_mapped();
    if (is_mapped_) {
      subnet = {subnet.address.unmapped(),
                static_cast<uint8_t>(subnet.length - kMappedPrefixLength)};
    }
    if (subnet.length > 0) client_.subnet = subnet;
  }

  // False when the service gives no answer.
  bool add_choice(NameView owner, const RRset& rrset) noexcept {
    const Family family = rrset.type == RecordType::kAaaa ? Family::kIpv6 : Family::kIpv4;
    const Decision decision = decide(rrset.service, family);
    if (decision.answer == nullptr) return false;

    const EndpointId endpoint = decision.answer->endpoint;
    ReplySet& set = reply_.sets.add({.type = rrset.type,
                                     .ttl = decision.ttl,
                                     .owner = owner,
                                     .data = Addresses(decision.answer->addresses)});
    if (rrset.type == RecordType::kCname) {
      set.data = catalog_.alias_targets.of(rrset.service, endpoint);
    }
    lengthen_scope(decision.scope);
    reply_.steered = {rrset.service, endpoint, family, client_, decision.scope, decision.ttl};
    return true;
  }

  // A family whose answer would be SERVFAIL gets no hint, but the record is still of use.
  void add_hinted(NameView owner, const RRset& rrset) noexcept {
    HintedBindings bindings{.rdatas = rrset.rdatas};
    uint32_t ttl = rrset.ttl;
    for (const Family family : kFamilies) {
      if (!catalog_.plan->services[rrset.service].serves(family)) continue;
      const Decision decision = decide(rrset.service, family);
      bindings.hints[static_cast<size_t>(family)] =
          decision.answer == nullptr ? Addresses() : Addresses(decision.answer->addresses);
      ttl = std::min(ttl, decision.ttl);
      lengthen_scope(decision.scope);
    }
    reply_.sets.add({.type = rrset.type, .ttl = ttl, .owner = owner, .data = bindings});
  }

 private:
  [[nodiscard]] Decision decide(ServiceId service, Family family) const noexcept {
    return table_.decide(*catalog_.atlas, service, family, client_);
  }

  void lengthen_scope(uint8_t scope) noexcept {
    // ::ffff:0:0/96 itself is steered by the resolver, which must not hold for the rest of IPv6.
    if (is_mapped_ && (scope > 0 || !client_.subnet)) scope += kMappedPrefixLength;
    reply_.scope = std::max(reply_.scope, scope);
  }

  const Catalog& catalog_;
  const SteeringTable& table_;
  Reply& reply_;
  Client client_;
  bool is_mapped_ = false;
};

void fail_reply(Reply& reply, std::optional<ExtendedError> reason) noexcept {
  while (!reply.sets.empty()) reply.sets.drop_last();
  reply.rcode = Rcode::kServFail;
  reply.extended_error = reason;
  reply.authoritative = false;
}

}  // namespace

void add_steered_set(const Snapshot& snapshot, const Query& query, NameView owner,
                     const RRset& rrset, Reply& reply) noexcept {
  if (snapshot.table == nullptr) {
    fail_reply(reply, ExtendedError::kNotReady);
    return;
  }
  SteeredSetMaker maker(snapshot, query, reply);
  if (rrset.type == RecordType::kHttps) {
    maker.add_hinted(owner, rrset);
  } else if (!maker.add_choice(owner, rrset)) {
    fail_reply(reply, std::nullopt);
  }
}

}  // namespace gslb
