#pragma once

#include <string>
#include <vector>

#include "server/model/geo_rules.h"

namespace gslb::insight {

struct NamedRule {
  const char* kind;   // "network", "country" or "continent".
  std::string match;  // As in "DE".
  const model::GeoRule* rule;
};

// Those for which `wanted(rule)` holds, the most specific kind first.
template <typename Wanted>
std::vector<NamedRule> name_rules(const model::GeoRules& rules, Wanted wanted) {
  std::vector<NamedRule> named;
  const auto collect = [&](const char* kind, const auto& of_kind, auto name_of) {
    if (!of_kind) return;
    for (const auto& [key, rule] : of_kind->by_key) {
      if (wanted(rule)) named.push_back({kind, std::string(name_of(key)), &rule});
    }
  };
  collect("network", rules.networks, [](const Prefix& key) { return key.to_string(); });
  collect("country", rules.countries, [](geo::Country key) { return key.to_string(); });
  collect("continent", rules.continents, [](geo::Continent key) { return to_string(key); });
  return named;
}

}  // namespace gslb::insight
