#include "server/insight/cohorts.h"

#include <optional>
#include <set>

namespace gslb::insight {

std::vector<Cohort> find_cohorts(const model::Model& model, std::span<const steering::Drain> drains,
                                 std::span<const steering::Drain> more_drains) {
  std::set<std::string_view> named;
  for (const std::span<const steering::Drain> some : {drains, more_drains}) {
    for (const steering::Drain& drain : some) named.insert(drain.service);
  }
  std::vector<Cohort> cohorts;
  std::vector<std::optional<size_t>> by_pool(model.pools.id_limit());
  for (const model::Service& service : model.services) {
    std::optional<size_t> alone;
    std::optional<size_t>& position =
        named.contains(service.name) ? alone : by_pool[service.pool->id];
    if (!position) {
      position = cohorts.size();
      cohorts.emplace_back();
    }
    cohorts[*position].push_back(&service);
  }
  return cohorts;
}

}  // namespace gslb::insight
