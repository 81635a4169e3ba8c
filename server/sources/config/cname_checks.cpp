#include "server/sources/config/cname_checks.h"

#include "server/query/reachability.h"
#include "server/sources/config/values.h"
#include "server/sources/kubernetes/settings.h"

namespace gslb::config {
namespace {

const model::Service* wildcard_serving(const std::string& host, const query::Catalog& catalog) {
  const zones::Name name = wire_name(host);
  const zones::Zone* zone = catalog.zones.find(name);
  if (zone == nullptr) return nullptr;
  const zones::Match match = zone->match(name);
  if (match.kind != zones::Match::Kind::kWildcard) return nullptr;
  const auto service = match.node.service();
  return service ? &catalog.model->services[*service] : nullptr;
}

// Empty if the cname's health is all that it seems.
std::string doubt_about(const std::string& host, const query::Catalog& catalog) {
  if (const model::Service* wildcard = wildcard_serving(host, catalog)) {
    return fmt::format("takes no health from the wildcard {}; make it a service of its own, or",
                       wildcard->name);
  }
  const zones::Name name = wire_name(host);
  const zones::Zone* zone = catalog.zones.find(name);
  const model::Service* service = catalog.model->find_service(host);
  const bool may_be_absent = service != nullptr ? service->source == kubernetes::kSource
                                                : zone != nullptr && !zone->is_secondary() &&
                                                      !query::leads_somewhere(catalog.zones, name);
  return may_be_absent ? "is not in the files, and counts as up while it does not exist;" : "";
}

}  // namespace

void check_cnames(const Settings& settings, const query::Catalog& catalog,
                  Diagnostics& diagnostics) {
  std::vector<bool> seen_pools(catalog.model->pools.id_limit());
  for (const model::Service& service : catalog.model->services) {
    const model::Pool& pool = *service.pool;
    const bool has_a_choice = pool.endpoints.size() > 1 || pool.all_down != model::AllDown::kOpen;
    if (!pool.is_alias() || !has_a_choice || seen_pools[pool.id]) continue;
    if (service.source == kubernetes::kSource) continue;
    seen_pools[pool.id] = true;
    for (const model::Endpoint& endpoint : pool.endpoints) {
      if (!pool.probes_of(endpoint).empty()) continue;
      const std::string doubt = doubt_about(endpoint.cname, catalog);
      if (doubt.empty()) continue;
      settings.service_origins[service.id].warning(
          diagnostics,
          fmt::format("the cname {} {} give the endpoint a probe", endpoint.cname, doubt));
    }
  }
}

}  // namespace gslb::config
