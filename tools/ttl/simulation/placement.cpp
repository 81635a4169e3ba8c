#include "tools/ttl/simulation/placement.h"

#include <algorithm>
#include <iterator>
#include <numeric>

#include "base/hash.h"
#include "geo/latency/map_ranking.h"
#include "server/model/geography.h"

namespace gslb::ttl {
namespace {

// An address is fd, 15 bits of population, a zero bit, and 24 bits of cache: a /48 in all.
constexpr uint8_t kPopulationLength = 23;
constexpr uint8_t kCacheLength = 48;
constexpr uint64_t kCacheMask = (1 << 24) - 1;

using NetworkRules = std::map<Prefix, model::GeoRule>;

IpAddress address_of(size_t population, uint64_t cache) {
  const uint64_t bits = uint64_t{0xfd} << 56 | population << 41 | (cache & kCacheMask) << 16;
  return IpAddress::from_bits(Family::kIpv6, bits);
}

model::MatchedRules rules_for(const Population& population, const model::GeoRules& rules) {
  geo::AtlasSpec spec;
  geo::Area area{.asn = population.asn, .country = population.country};
  if (population.country.known()) area.continent = geo::continent_of(population.country);
  if (population.network) {
    area.network = 0;
    spec.networks.push_back(*population.network);
  }
  spec.subdivisions.assign(population.subdivisions.rbegin(), population.subdivisions.rend());
  std::iota(area.subdivisions.begin(), area.subdivisions.begin() + spec.subdivisions.size(), 0);
  const model::MatchedRules matched = model::match_rules(rules, spec, area);
  return matched.preferred != nullptr ? matched : model::match_default(rules);
}

// Without those that are only by rule, since a rule that named them would open them.
std::vector<geo::RegionId> by_distance(const Population& population,
                                       const std::vector<model::Region>& regions) {
  std::vector<geo::RegionId> ranking(regions.size());
  std::iota(ranking.begin(), ranking.end(), 0);
  std::erase_if(ranking, [&](geo::RegionId id) { return regions[id].only_by_rule; });
  if (!population.has_location) return ranking;
  std::ranges::stable_sort(ranking, {}, [&](geo::RegionId id) {
    return regions[id].position().remoteness_from(population.location);
  });
  return ranking;
}

// A population meets an entry for a network only if its own network lies within that one.
std::vector<geo::RegionId> by_latency(const Population& population, const Scenario& scenario) {
  std::vector<std::string> names;
  std::vector<geo::Position> positions;
  for (const model::Region& region : scenario.plan.regions) {
    names.push_back(region.name);
    positions.push_back(region.position());
  }
  const geo::MapRanking ranking(*scenario.latency_map, names, positions);
  const std::vector<geo::RegionId> nearest = by_distance(population, scenario.plan.regions);
  const Prefix network = population.network.value_or(Prefix());
  auto entries = ranking.entries_for(network.address, population.country, nearest);
  std::erase_if(entries, [&](const geo::MapEntry* entry) {
    return entry->clients.network && !entry->clients.network->contains(network);
  });
  return ranking.rank(entries, nearest);
}

// The inner rule orders the regions as the pool would, and the one around it confines.
void add_rules(NetworkRules& networks, const Scenario& scenario, size_t id,
               const model::Pool& pool) {
  const model::GeoRules& rules = pool.geo;
  const Population& population = scenario.populations[id];
  const model::MatchedRules matched = rules_for(population, rules);
  const IpAddress block = address_of(id, 0);
  std::vector<geo::RegionId>& ranking = networks[{block, kPopulationLength + 1}].regions;
  if (!ranking.empty()) return;  // A pool may lie in a tree twice.
  if (matched.preferred != nullptr) ranking = matched.preferred->regions;
  std::ranges::copy(rules.rare->default_regions(), std::back_inserter(ranking));
  const bool is_mapped = pool.policy == model::Policy::kLatency && scenario.latency_map;
  std::ranges::copy(
      is_mapped ? by_latency(population, scenario) : by_distance(population, scenario.plan.regions),
      std::back_inserter(ranking));
  if (matched.is_strict()) networks[{block, kPopulationLength}] = *matched.fence;
}

}  // namespace

Placement place_populations(const Scenario& scenario) {
  std::vector<NetworkRules> by_service(scenario.plan.services.size());
  std::map<std::string, NetworkRules> by_nested_pool;
  for (const model::Service& service : scenario.plan.services) {
    service.pool->for_each_level([&](const model::Pool& pool) {
      if (&pool != &*service.pool) by_nested_pool.try_emplace(pool.name);
    });
  }
  for (size_t id = 0; id < scenario.populations.size(); ++id) {
    const model::ServiceId service = scenario.populations[id].service;
    const model::Pool& outermost = *scenario.plan.services[service].pool;
    outermost.for_each_level([&](const model::Pool& pool) {
      add_rules(&pool == &outermost ? by_service[service] : by_nested_pool[pool.name], scenario, id,
                pool);
    });
  }

  model::Plan plan = scenario.plan;
  // Those rules give every order in full, so no location is looked at.
  for (model::Region& region : plan.regions) region.has_location = true;
  std::erase_if(plan.pools, [&](const auto& pool) { return !by_nested_pool.contains(pool.name); });
  for (model::Pool& pool : plan.pools) {
    pool.geo = {.networks = model::make_rules(std::move(by_nested_pool[pool.name]))};
  }
  // Each service has rules of its own now, and so a pool of its own.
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
