#include "tools/ttl/simulation/placement.h"

#include <algorithm>
#include <numeric>

#include "base/hash.h"
#include "server/model/geography.h"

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

model::MatchedRules rules_for(const Population& population, const model::GeoRules& rules) {
  geo::AtlasSpec spec;
  geo::Area area{.country = population.country};
  if (population.country.known()) area.continent = geo::continent_of(population.country);
  if (population.network) {
    area.network = 0;
    spec.networks.push_back(*population.network);
  }
  return model::match_rules(rules, spec, area);
}

model::GeoRule ranking_for(const Population& population, const model::GeoRule* preferred,
                           const model::Plan& plan) {
  std::vector<geo::RegionId> by_distance(plan.regions.size());
  std::iota(by_distance.begin(), by_distance.end(), 0);
  std::ranges::stable_sort(by_distance, {}, [&](geo::RegionId region) {
    return geo::distance_km(population.location, plan.regions[region].location);
  });
  model::GeoRule ranking;
  if (preferred != nullptr) ranking.regions = preferred->regions;
  ranking.regions.insert(ranking.regions.end(), by_distance.begin(), by_distance.end());
  return ranking;
}

}  // namespace

Placement place_populations(const Scenario& scenario) {
  std::vector<std::map<Prefix, model::GeoRule>> by_service(scenario.plan.services.size());
  for (size_t id = 0; id < scenario.populations.size(); ++id) {
    const Population& population = scenario.populations[id];
    const model::MatchedRules rules =
        rules_for(population, scenario.plan.services[population.service].pool->geo);
    // The inner rule orders the regions, and the one around it confines.
    const IpAddress block = address_of(id, 0);
    std::map<Prefix, model::GeoRule>& networks = by_service[population.service];
    networks[{block, kPopulationLength + 1}] =
        ranking_for(population, rules.preferred, scenario.plan);
    if (rules.fence != nullptr) networks[{block, kPopulationLength}] = *rules.fence;
  }

  // Each service has rules of its own now, and so a pool of its own.
  model::Plan plan = scenario.plan;
  plan.pools.clear();
  for (size_t id = 0; id < plan.services.size(); ++id) {
    plan.services[id].pool_name.clear();
    plan.services[id].pool.edit().geo = {.networks = model::make_rules(std::move(by_service[id]))};
  }
  const std::shared_ptr<const model::Model> model = *plan.to_model();
  return {model, *geo::Atlas::compile(model::atlas_spec(*model))};
}

steering::Client client_of(size_t population, uint32_t cache, uint64_t seed) {
  const IpAddress address = address_of(population, cache + mix(seed));
  return {.resolver = address, .subnet = Prefix{address, kCacheLength}};
}

}  // namespace gslb::ttl
