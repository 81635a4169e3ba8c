#include "server/sources/config/alias_checks.h"

#include <set>

#include "base/hash.h"
#include "server/query/alias_loops.h"
#include "server/sources/config/values.h"
#include "server/sources/config/zone_aliases.h"
#include "server/sources/kubernetes/settings.h"

namespace gslb::config {
namespace {

// Hosts that shared an address would share a probe, and so fail together in a simulation.
std::vector<IpAddress> stand_ins_for(const std::string& host) {
  const uint64_t hash = stable_hash(host);
  return {IpAddress::from_bits(Family::kIpv4, uint64_t{240} << 56 | hash >> 8),
          IpAddress::from_bits(Family::kIpv6, uint64_t{0x2001'0db8} << 32, hash)};
}

void check_alias(const std::string& host, const model::Service& user, const Settings& settings,
                 const query::Catalog& catalog, Diagnostics& diagnostics) {
  if (const auto loop = query::find_alias_loop(catalog, host)) {
    const model::Service& blamed = loop->service != nullptr ? *loop->service : user;
    return settings.service_origins[blamed.id].error(diagnostics, loop->message);
  }
  const zones::Name name = wire_name(host);
  const zones::Zone* zone = catalog.zones.find(name);
  if (zone == nullptr || zone->is_secondary()) return;
  if (zone->match(name).kind != zones::Match::Kind::kAbsent) return;

  const std::string message =
      fmt::format("the alias {} does not exist in the zone {}", host, zone->origin().to_string());
  const Origin& origin = settings.service_origins[user.id];
  // In a zone file this is what a forgotten final dot makes. Elsewhere it is written in full, and
  // may be meant for a resolver that has a private view of the zone.
  if (user.source == kZoneFileSource) return origin.error(diagnostics, message);
  origin.warning(diagnostics, message);
}

}  // namespace

void stand_in_for_aliases(Settings& settings) {
  model::ChangeSet changes{.source = "the stand-ins"};
  for (const auto& [host, families] : settings.model->aliases()) {
    changes.resolved[host] = stand_ins_for(host);
  }
  if (!changes.empty()) settings.model = *settings.model->apply(std::move(changes));
}

void check_aliases(const Settings& settings, const query::Catalog& catalog,
                   Diagnostics& diagnostics) {
  std::set<std::string_view> checked;
  std::vector<bool> seen_pools(catalog.model->pools.id_limit());
  for (const model::Service& service : catalog.model->services) {
    if (service.pool->declared.empty() || seen_pools[service.pool->id]) continue;
    if (service.source == kubernetes::kSource) continue;
    if (diagnostics.error_count() >= Diagnostics::kMaxKept) return;
    seen_pools[service.pool->id] = true;
    for (const model::Endpoint& endpoint : service.pool->endpoints) {
      const std::string& host = endpoint.options->alias;
      if (host.empty() || !checked.insert(host).second) continue;
      check_alias(host, service, settings, catalog, diagnostics);
    }
  }
  // An alias may yet come through the API, or from a cluster.
  if (checked.empty() && !settings.resolvers.empty() && !settings.admin && !settings.kubernetes) {
    settings.resolvers_origin.warning(diagnostics, "has no effect, since no service has an alias");
  }
}

}  // namespace gslb::config
