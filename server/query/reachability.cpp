#include "server/query/reachability.h"

namespace gslb::query {
namespace {

// Nobody connects to a name with an underscored label (RFC 8552).
bool could_be_host(zones::NameView name, const zones::Zone& zone) {
  for (; name.size() > zone.origin().size(); name = name.parent()) {
    if (name.wire()[1] == '_') return false;
  }
  return true;
}

}  // namespace

bool leads_somewhere(zones::Node node) {
  for (const zones::RRset rrset : node.rrsets()) {
    if (is_steerable(rrset.type)) return true;
  }
  return node.hides_descendants() || node.has_service();
}

bool leads_somewhere(const zones::ZoneSet& all, zones::NameView name) {
  const zones::Zone* zone = all.find(name);
  if (zone == nullptr) return true;
  const zones::Match match = zone->match(name);
  return match.kind != zones::Match::Kind::kAbsent && leads_somewhere(match.node);
}

Status check_keeps_wildcard(const zones::ZoneSet& before, const zones::ZoneSet& after,
                            zones::NameView owner) {
  const zones::Zone* zone = before.find(owner);
  if (zone == nullptr) return {};
  for (zones::NameView name = owner; name != zone->origin(); name = name.parent()) {
    const zones::Match match = zone->match(name);
    if (match.kind != zones::Match::Kind::kWildcard || !match.node.has_service()) break;
    if (!could_be_host(name, *zone) || leads_somewhere(after, name)) continue;
    return failure(
        "{} would lose the addresses that it has from a wildcard service; give it a service of "
        "its own first",
        name.to_string());
  }
  return {};
}

}  // namespace gslb::query
