#include "server/steering/region_layout.h"

#include <algorithm>
#include <numeric>

namespace gslb {
namespace {

void merge_groups(std::vector<RegionLayout>& regions, RegionId kept, RegionId absorbed) {
  if (kept == absorbed) return;
  for (RegionLayout& region : regions) {
    if (region.group == absorbed) region.group = kept;
  }
}

}  // namespace

std::vector<RegionLayout> lay_out_regions(const Plan& plan) {
  std::vector<RegionLayout> regions(plan.regions.size());
  for (size_t id = 0; id < regions.size(); ++id) regions[id].group = static_cast<RegionId>(id);

  std::vector<ServiceId> by_ttl(plan.services.size());
  std::iota(by_ttl.begin(), by_ttl.end(), 0);
  std::ranges::stable_sort(by_ttl, {}, [&](ServiceId id) { return plan.services[id].ttl; });
  for (const ServiceId id : by_ttl) {
    const Service& service = plan.services[id];
    for (const Endpoint& endpoint : service.endpoints) {
      RegionLayout& region = regions[endpoint.region];
      if (region.services.empty() || region.services.back() != id) region.services.push_back(id);
      region.priorities.set(static_cast<size_t>(service.priority));
      merge_groups(regions, regions[service.endpoints.front().region].group, region.group);
    }
  }
  return regions;
}

Neighbours rank_neighbours(const Plan& plan) {
  Neighbours neighbours;
  std::vector<double> distances(plan.regions.size());
  for (const Region& from : plan.regions) {
    std::ranges::transform(plan.regions, distances.begin(), [&](const Region& to) {
      return distance_km(from.location, to.location);
    });
    std::vector<RegionId>& ranking = neighbours.emplace_back(plan.regions.size());
    std::iota(ranking.begin(), ranking.end(), 0);
    std::ranges::stable_sort(ranking, {}, [&](RegionId id) { return distances[id]; });
  }
  return neighbours;
}

Duration typical_ttl(const Plan& plan, const RegionLayout& region,
                     std::span<const double> answers) {
  const auto weight_of = [&](ServiceId id) { return 1 + (answers.empty() ? 0 : answers[id]); };
  double half = 0;
  for (const ServiceId id : region.services) half += weight_of(id) / 2;
  for (const ServiceId id : region.services) {
    half -= weight_of(id);
    if (half <= 0) return control_period(plan.services[id].ttl);
  }
  return Service().ttl;
}

}  // namespace gslb
