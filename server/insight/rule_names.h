#pragma once

#include <string>

#include "server/steering/geo_rules.h"

namespace gslb {

// Calls `visit(kind, match, rule)` for every rule, as in ("country", "DE", rule).
template <typename Visit>
void for_each_geo_rule(const GeoRules& rules, Visit visit) {
  if (rules.networks) {
    for (const auto& [network, rule] : *rules.networks) visit("network", network.to_string(), rule);
  }
  if (rules.countries) {
    for (const auto& [country, rule] : *rules.countries)
      visit("country", country.to_string(), rule);
  }
  if (rules.continents) {
    for (const auto& [continent, rule] : *rules.continents) {
      visit("continent", std::string(to_string(continent)), rule);
    }
  }
}

}  // namespace gslb
