#include "server/sources/config/cname_checks.h"

#include "server/query/reachability.h"
#include "server/sources/config/source_files.h"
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

// Empty if the cname's health is all that it seems to `user`.
std::string doubt_about(const std::string& host, const model::Service& user,
                        const query::Catalog& catalog) {
  constexpr const char* kMayBeAbsent =
      "is not in the files, and counts as up while it does not exist; give the endpoint a probe";
  if (const model::Service* named = catalog.model->find_service(host)) {
    if (user.pool->all_down == model::AllDown::kServfail && !named->pool->fallback.empty()) {
      return "counts as down while it serves its all_down addresses, so all_down: servfail would "
             "keep clients from them";
    }
    return named->source != kFileSource && named->source != user.source ? kMayBeAbsent : "";
  }
  if (const model::Service* wildcard = wildcard_serving(host, catalog)) {
    return fmt::format(
        "takes no health from the wildcard {}; make it a service of its own, or give the endpoint "
        "a probe",
        wildcard->name);
  }
  const zones::Name name = wire_name(host);
  const zones::Zone* zone = catalog.zones.find(name);
  const bool is_absent =
      zone != nullptr && !zone->is_secondary() && !query::leads_somewhere(catalog.zones, name);
  return is_absent ? kMayBeAbsent : "";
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
      const std::string doubt = doubt_about(endpoint.cname, service, catalog);
      if (doubt.empty()) continue;
      settings.service_origins[service.id].warning(
          diagnostics, fmt::format("the cname {} {}", endpoint.cname, doubt));
    }
  }
}

}  // namespace gslb::config
