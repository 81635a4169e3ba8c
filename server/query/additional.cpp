#include "server/query/additional.h"

#include <algorithm>

#include "zones/rdata.h"

namespace gslb {
namespace {

// Bounds the work that one query for a huge RRset can cause.
constexpr size_t kMaxHostsLookedUp = 64;

constexpr bool names_hosts(RecordType type) {
  return type == RecordType::kNs || type == RecordType::kMx || type == RecordType::kSrv ||
         is_binding(type);
}

class HostAdder {
 public:
  HostAdder(const ZoneSet& zones, const Zone& zone, RecordType named_by, Reply& reply) noexcept
      : zones_(zones), zone_(zone), named_by_(named_by), reply_(reply) {}

  [[nodiscard]] bool has_room() const noexcept { return !seen_.full(); }

  void add(NameView host, bool is_optional) noexcept {
    if (!has_room() || std::ranges::find(seen_, host) != seen_.end()) return;
    seen_.add(host);
    const std::optional<Node> node = find_host(host);
    if (!node) return;
    for (const RRset rrset : node->rrsets()) {
      if (!is_wanted(host, rrset) || reply_.sets.full()) continue;
      reply_.sets.add(static_set(Section::kAdditional, host, rrset)).is_optional = is_optional;
    }
  }

 private:
  [[nodiscard]] std::optional<Node> find_host(NameView host) const noexcept {
    if (!host.is_within(zone_.origin())) return std::nullopt;
    const Name name = Name::folded(host);
    if (named_by_ == RecordType::kNs) {
      if (const auto glue = zone_.find(name)) return glue;
    }
    if (zones_.find(name) != &zone_) return std::nullopt;
    const Match match = zone_.match(name);
    const bool is_ours = match.kind == Match::Kind::kWildcard ||
                         (match.kind == Match::Kind::kExact && !match.node.is_cut());
    return is_ours ? std::optional(match.node) : std::nullopt;
  }

  [[nodiscard]] bool is_wanted(NameView host, const RRset& rrset) const noexcept {
    if (rrset.is_steered()) return false;
    if (rrset.type == RecordType::kA || rrset.type == RecordType::kAaaa) return true;
    // RFC 9460 §4.1; but a binding that names its own owner is the answer already.
    return is_binding(named_by_) && rrset.type == named_by_ &&
           std::ranges::none_of(reply_.sets, [&](const ReplySet& set) {
             return set.type == rrset.type && set.owner == host;
           });
  }

  const ZoneSet& zones_;
  const Zone& zone_;
  RecordType named_by_;
  Reply& reply_;
  FixedList<NameView, kMaxHostsLookedUp> seen_;
};

}  // namespace

void add_related_sets(const ZoneSet& zones, const Zone& zone, NameView owner, const RRset& answer,
                      Reply& reply) noexcept {
  if (!names_hosts(answer.type)) return;
  HostAdder hosts(zones, zone, answer.type, reply);
  for (const Bytes rdata : answer.rdatas) {
    if (!hosts.has_room()) return;
    const bool is_own = is_binding(answer.type) && ServiceBinding(rdata).points_at(owner);
    hosts.add(is_own ? owner : target_of(answer.type, rdata), /*is_optional=*/true);
  }
}

void add_glue(const ZoneSet& zones, const Zone& zone, NameView cut, const RRset& nameservers,
              Reply& reply) noexcept {
  HostAdder hosts(zones, zone, RecordType::kNs, reply);
  // What must fit gets the room first.
  for (const bool in_domain : {true, false}) {
    for (const Bytes rdata : nameservers.rdatas) {
      const NameView host(rdata);
      if (host.is_within(cut) == in_domain) hosts.add(host, /*is_optional=*/!in_domain);
    }
  }
}

}  // namespace gslb
