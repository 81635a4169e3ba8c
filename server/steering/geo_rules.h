#pragma once

#include <map>
#include <memory>
#include <vector>

#include "base/ip.h"
#include "geo/atlas.h"
#include "geo/place.h"

namespace gslb {

struct GeoRule {
  std::vector<RegionId> regions;  // Most preferred first; never empty.
  bool strict = false;            // Its clients never go elsewhere.
};

// Null when there are no rules of the kind. Services that use the global rules share them.
template <typename Key>
using RulesBy = std::shared_ptr<const std::map<Key, GeoRule>>;

// A client follows the most specific rule that matches it, and is confined by the most specific
// strict one. Under the failover and weighted policies only the confinement applies.
struct GeoRules {
  RulesBy<Prefix> networks;
  RulesBy<Country> countries;
  RulesBy<Continent> continents;

  [[nodiscard]] bool any_strict() const;
};

struct MatchedRules {
  const GeoRule* preferred = nullptr;
  const GeoRule* fence = nullptr;
};

// `area` comes from an atlas compiled for `spec`.
MatchedRules match_rules(const GeoRules& rules, const AtlasSpec& spec, const Area& area) noexcept;

}  // namespace gslb
