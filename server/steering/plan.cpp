#include "server/steering/plan.h"

#include <algorithm>
#include <array>
#include <set>

#include "server/steering/typed_names.h"

namespace gslb {
namespace {

template <typename Id, typename Named>
std::optional<Id> find_named(const std::vector<Named>& items, std::string_view name) {
  const auto found = std::ranges::find(items, fold_name(name), &Named::name);
  if (found == items.end()) return std::nullopt;
  return static_cast<Id>(found - items.begin());
}

template <typename Key>
std::vector<Key> keys_of_rules(const Plan& plan, RulesBy<Key> GeoRules::*kind) {
  std::set<const void*> seen{nullptr};
  std::set<Key> keys;
  for (const Service& service : plan.services) {
    const RulesBy<Key>& rules = service.geo.*kind;
    if (!seen.insert(rules.get()).second) continue;
    for (const auto& [key, rule] : *rules) keys.insert(key);
  }
  return {keys.begin(), keys.end()};
}

}  // namespace

bool Endpoint::serves(Family family) const {
  return !cname.empty() ||
         std::ranges::find(addresses, family, &IpAddress::family) != addresses.end();
}

bool Service::serves(Family family) const {
  return std::ranges::any_of(endpoints, [&](const Endpoint& one) { return one.serves(family); });
}

std::optional<RegionId> Plan::find_region(std::string_view name) const {
  return find_named<RegionId>(regions, name);
}

std::optional<ServiceId> Plan::find_service(std::string_view name) const {
  return find_named<ServiceId>(services, name);
}

std::string_view to_string(Policy policy) {
  return std::array{"nearest", "failover", "weighted"}.at(static_cast<size_t>(policy));
}

std::string_view to_string(Priority priority) {
  return std::array{"low", "normal", "high"}.at(static_cast<size_t>(priority));
}

bool needs_geography(const Service& service) {
  return service.policy == Policy::kNearest || service.geo.any_strict();
}

AtlasSpec atlas_spec(const Plan& plan) {
  AtlasSpec spec{.networks = keys_of_rules(plan, &GeoRules::networks),
                 .countries = keys_of_rules(plan, &GeoRules::countries),
                 .continents = keys_of_rules(plan, &GeoRules::continents)};
  for (const Region& region : plan.regions) spec.regions.push_back(region.location);
  return spec;
}

bool needs_geography(const Plan& plan) {
  return std::ranges::any_of(plan.services,
                             [](const Service& service) { return needs_geography(service); });
}

}  // namespace gslb
