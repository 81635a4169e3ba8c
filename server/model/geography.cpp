#include "server/model/geography.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/hash.h"

namespace gslb::model {
namespace {

// Each pool, once for each time that a service comes to it.
template <typename Visit>
void for_each_use(const Model& model, const Visit& visit) {
  for (const Service& service : model.services) service.pool->for_each_level(visit);
}

template <typename Key>
std::vector<Key> keys_of(const RulesBy<Key>& rules) {
  std::vector<Key> keys;
  if (!rules) return keys;
  for (const auto& [key, rule] : rules->by_key) keys.push_back(key);
  return keys;
}

// `kind` picks the rules of one kind from among a pool's.
template <typename Kind>
auto keys_of_all(const Model& model, const Kind& kind) {
  using Key = typename decltype(keys_of(kind(GeoRules())))::value_type;
  std::set<uint64_t> seen;
  std::set<Key> keys;
  for_each_use(model, [&](const Pool& pool) {
    const RulesBy<Key>& rules = kind(pool.geo);
    if (!rules || !seen.insert(rules->key_digest).second) return;
    for (const auto& [key, rule] : rules->by_key) keys.insert(key);
  });
  return std::vector<Key>(keys.begin(), keys.end());
}

// `keys_by` is given a function that picks the rules of one kind, and returns keys of that kind.
template <typename KeysBy>
geo::Distinctions distinctions(const KeysBy& keys_by, bool by_nearest) {
  return {keys_by([](const GeoRules& geo) -> auto& { return geo.networks; }),
          keys_by([](const GeoRules& geo) -> auto& { return geo.rare->asns; }),
          keys_by([](const GeoRules& geo) -> auto& { return geo.rare->subdivisions; }),
          keys_by([](const GeoRules& geo) -> auto& { return geo.countries; }),
          keys_by([](const GeoRules& geo) -> auto& { return geo.continents; }),
          by_nearest};
}

// Pools that only confine their clients by network, country or continent count too, since they then
// share a view with those that go by distance.
bool goes_by_nearest(const Pool& pool) {
  return ranks_regions(pool.policy) ? !pool.geo.rare->everyone_else : pool.geo.rare.is_default();
}

geo::Distinctions distinctions_of(const Pool& pool) {
  return distinctions([&](const auto& kind) { return keys_of(kind(pool.geo)); },
                      goes_by_nearest(pool));
}

bool needs_all_of(const geo::AtlasSpec& spec, const Pool& pool) {
  size_t keys = 0;
  pool.geo.for_each_kind([&](const auto& rules) { keys += rules.by_key.size(); });
  if (pool.geo.rare->everyone_else) --keys;
  return pool.regions.size() == spec.regions.size() && keys == spec.key_count() &&
         goes_by_nearest(pool) == spec.by_nearest;
}

}  // namespace

bool needs_geography(const Model& model) {
  bool needs = false;
  for_each_use(model, [&](const Pool& pool) { needs = needs || pool.needs_geography(); });
  return needs;
}

bool uses_latency(const Model& model) {
  bool uses = false;
  for_each_use(model, [&](const Pool& pool) { uses = uses || pool.policy == Policy::kLatency; });
  return uses;
}

geo::AtlasSpec atlas_spec(const Model& model) {
  bool by_nearest = !needs_geography(model);
  for_each_use(model, [&](const Pool& pool) {
    by_nearest = by_nearest || (pool.atlas_view != 0 && goes_by_nearest(pool));
  });
  geo::AtlasSpec spec{
      distinctions([&](const auto& kind) { return keys_of_all(model, kind); }, by_nearest)};
  for (const Region& region : model.regions) spec.regions.push_back(region.position());
  spec.uses_registered_country = model.uses_registered_country;
  spec.by_latency = uses_latency(model);
  if (spec.by_latency) {
    for (const Region& region : model.regions) spec.region_names.push_back(region.name);
  }
  return spec;
}

bool suits(const geo::Atlas& atlas, const Pool& pool) {
  const geo::AtlasSpec& spec = atlas.spec();
  if (pool.policy == Policy::kLatency && !spec.by_latency) return false;
  if (pool.atlas_view == 0 || atlas.has_view(pool.atlas_view)) return true;
  return needs_all_of(spec, pool) && distinctions_of(pool) == spec;
}

uint64_t atlas_view_key(const Pool& pool) {
  if (!pool.needs_geography()) return 0;
  uint64_t key = mix(pool.geo.key_digest() + goes_by_nearest(pool));
  for (const geo::RegionId region : pool.regions) key = mix(key + region + 1);
  key = (key | 1) & ~geo::ViewSpec::kByLatency;
  return pool.policy == Policy::kLatency ? key | geo::ViewSpec::kByLatency : key;
}

std::vector<geo::ViewSpec> atlas_views(const Model& model, const geo::AtlasSpec& spec) {
  struct Demand {
    const Pool* pool;
    size_t services = 0;
  };
  std::map<uint64_t, Demand> by_key;
  for_each_use(model, [&](const Pool& pool) {
    if (pool.atlas_view == 0 || needs_all_of(spec, pool)) return;
    ++by_key.try_emplace(pool.atlas_view, Demand{&pool}).first->second.services;
  });
  std::vector<Demand> demands;
  demands.reserve(by_key.size());
  for (const auto& [key, demand] : by_key) demands.push_back(demand);
  std::ranges::stable_sort(demands, std::greater(), &Demand::services);

  std::vector<geo::ViewSpec> views;
  for (const auto& [pool, services] : demands) {
    // One past the limit, so that the atlas can say that it left some out.
    if (views.size() > geo::Atlas::kMaxViews) break;
    views.push_back({distinctions_of(*pool), pool->atlas_view, pool->regions});
  }
  return views;
}

}  // namespace gslb::model
