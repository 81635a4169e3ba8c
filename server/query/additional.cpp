#include "server/query/additional.h"

#include <algorithm>

#include "zones/wire/rdata.h"

namespace gslb::query {
namespace {

// Bounds the work that one query for a huge RRset can cause.
constexpr size_t kMaxHostsLookedUp = 64;

constexpr bool names_hosts(zones::RecordType type) {
  return type == zones::RecordType::kNs || type == zones::RecordType::kMx ||
         type == zones::RecordType::kSrv || zones::is_binding(type);
}

class HostAdder {
 public:
  HostAdder(const zones::ZoneSet& zones, const zones::Zone& zone, zones::RecordType named_by,
            Reply& reply) noexcept
      : zones_(zones), zone_(zone), named_by_(named_by), reply_(reply) {}

  [[nodiscard]] bool has_room() const noexcept { return !seen_.full(); }

  void add(zones::NameView host, bool is_optional) noexcept {
    if (!has_room() || std::ranges::find(seen_, host) != seen_.end()) return;
    seen_.add(host);
    const std::optional<zones::Node> node = find_host(host);
    if (!node) return;
    for (const zones::RRset rrset : node->rrsets()) {
      if (!is_wanted(host, rrset) || reply_.sets.full()) continue;
      reply_.sets.add(static_set(Section::kAdditional, host, rrset)).is_optional = is_optional;
    }
  }

 private:
  [[nodiscard]] std::optional<zones::Node> find_host(zones::NameView host) const noexcept {
    if (!host.is_within(zone_.origin())) return std::nullopt;
    const zones::Name name = zones::Name::folded(host);
    if (named_by_ == zones::RecordType::kNs) {
      if (const auto glue = zone_.find(name)) return glue;
    }
    if (zones_.find(name) != &zone_) return std::nullopt;
    const zones::Match match = zone_.match(name);
    const bool is_ours = match.kind == zones::Match::Kind::kWildcard ||
                         (match.kind == zones::Match::Kind::kExact && !match.node.is_cut());
    return is_ours ? std::optional(match.node) : std::nullopt;
  }

  [[nodiscard]] bool is_wanted(zones::NameView host, const zones::RRset& rrset) const noexcept {
    if (rrset.is_steered()) return false;
    if (rrset.type == zones::RecordType::kA || rrset.type == zones::RecordType::kAaaa) return true;
    // RFC 9460 §4.1; but a binding that names its own owner is the answer already.
    return zones::is_binding(named_by_) && rrset.type == named_by_ &&
           std::ranges::none_of(reply_.sets, [&](const ReplySet& set) {
             return set.type == rrset.type && set.owner == host;
           });
  }

  const zones::ZoneSet& zones_;
  const zones::Zone& zone_;
  zones::RecordType named_by_;
  Reply& reply_;
  FixedList<zones::NameView, kMaxHostsLookedUp> seen_;
};

}  // namespace

void add_related_sets(const zones::ZoneSet& zones, const zones::Zone& zone, zones::NameView owner,
                      const zones::RRset& answer, Reply& reply) noexcept {
  if (!names_hosts(answer.type)) return;
  HostAdder hosts(zones, zone, answer.type, reply);
  for (const zones::Bytes rdata : answer.rdatas) {
    if (!hosts.has_room()) return;
    const bool is_own =
        zones::is_binding(answer.type) && zones::ServiceBinding(rdata).points_at(owner);
    hosts.add(is_own ? owner : zones::target_of(answer.type, rdata), /*is_optional=*/true);
  }
}

void add_glue(const zones::ZoneSet& zones, const zones::Zone& zone, zones::NameView cut,
              const zones::RRset& nameservers, Reply& reply) noexcept {
  HostAdder hosts(zones, zone, zones::RecordType::kNs, reply);
  // What must fit gets the room first.
  for (const bool in_domain : {true, false}) {
    for (const zones::Bytes rdata : nameservers.rdatas) {
      const zones::NameView host(rdata);
      if (host.is_within(cut) == in_domain) hosts.add(host, /*is_optional=*/!in_domain);
    }
  }
}

}  // namespace gslb::query
