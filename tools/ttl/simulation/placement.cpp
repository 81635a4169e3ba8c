#include "tools/ttl/simulation/placement.h"

#include <algorithm>
#include <numeric>

#include "base/hash.h"

namespace gslb::ttl {
namespace {

// An address is fd, 15 bits of population, a zero bit, and 24 bits of cache: a /48 in all.
constexpr uint8_t kPopulationLength = 23;
constexpr uint8_t kCacheLength = 48;
constexpr uint64_t kCacheMask = (1 << 24) - 1;

IpAddress address_of(size_t population, uint64_t cache) {
  const uint64_t bits = uint64_t{0xfd} << 56 | population << 41 | (cache & kCacheMask) << 16;
  return IpAddress::from_bits(Family::kIpv6, bits);
}

MatchedRules rules_for(const Population& population, const GeoRules& rules) {
  AtlasSpec spec;
  Area area{.country = population.country};
  if (population.country.known()) area.continent = continent_of(population.country);
  if (population.network) {
    area.network = 0;
    spec.networks.push_back(*population.network);
  }
  return match_rules(rules, spec, area);
}

GeoRule ranking_for(const Population& population, const GeoRule* preferred, const Plan& plan) {
  std::vector<RegionId> by_distance(plan.regions.size());
  std::iota(by_distance.begin(), by_distance.end(), 0);
  std::ranges::stable_sort(by_distance, {}, [&](RegionId region) {
    return distance_km(population.location, plan.regions[region].location);
  });
  GeoRule ranking;
  if (preferred != nullptr) ranking.regions = preferred->regions;
  ranking.regions.insert(ranking.regions.end(), by_distance.begin(), by_distance.end());
  return ranking;
}

}  // namespace

Placement place_populations(const Scenario& scenario) {
  auto networks = std::make_shared<std::map<Prefix, GeoRule>>();
  for (size_t id = 0; id < scenario.populations.size(); ++id) {
    const Population& population = scenario.populations[id];
    const MatchedRules rules =
        rules_for(population, scenario.plan.services[population.service].geo);
    // The inner rule orders the regions, and the one around it confines.
    const IpAddress block = address_of(id, 0);
    (*networks)[{block, kPopulationLength + 1}] =
        ranking_for(population, rules.preferred, scenario.plan);
    if (rules.fence != nullptr) (*networks)[{block, kPopulationLength}] = *rules.fence;
  }

  auto plan = std::make_shared<Plan>(scenario.plan);
  for (Service& service : plan->services) service.geo = {.networks = networks};
  return {plan, *Atlas::compile(atlas_spec(*plan))};
}

Client client_of(size_t population, uint32_t cache, uint64_t seed) {
  const IpAddress address = address_of(population, cache + mix(seed));
  return {.resolver = address, .subnet = Prefix{address, kCacheLength}};
}

}  // namespace gslb::ttl
