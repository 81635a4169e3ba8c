#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/ip.h"
#include "geo/atlas.h"
#include "geo/place.h"

namespace gslb::model {

struct GeoRule {
  std::vector<geo::RegionId> regions;  // Most preferred first; never empty.
  bool strict = false;                 // Its clients never go elsewhere.
  int line = 0;                        // For messages, where its source has lines.
};

// The regions to which some strict rules confine their clients.
struct Fence {
  std::vector<geo::RegionId> regions;  // Sorted.
  std::string clients;                 // The key of one of those rules, such as "DE".
  int line = 0;                        // And its line.
};

// The rules of one kind, with what would be too slow to work out for each pool that shares them.
template <typename Key>
struct RuleSet {
  explicit RuleSet(std::map<Key, GeoRule> rules);

  std::map<Key, GeoRule> by_key;
  std::vector<Fence> fences;  // No two with the same regions.
  uint64_t key_digest = 0;    // Of the clients that the rules tell apart.
  uint64_t digest = 0;        // Of all that they mean.
  size_t regions_needed = 0;  // One more than the highest RegionId.
  bool has_empty_rule = false;
};

// Null when there are no rules of the kind. Pools that use the global rules share them.
template <typename Key>
using RulesBy = std::shared_ptr<const RuleSet<Key>>;

template <typename Key>
RulesBy<Key> make_rules(std::map<Key, GeoRule> rules) {
  return rules.empty() ? nullptr : std::make_shared<const RuleSet<Key>>(std::move(rules));
}

// A client follows the most specific rule that matches it, and is confined by the most specific
// strict one. Under the failover and weighted policies only the confinement applies.
struct GeoRules {
  RulesBy<Prefix> networks;
  RulesBy<geo::Country> countries;
  RulesBy<geo::Continent> continents;

  // Visits the RuleSet of each kind that has one, the most specific first.
  template <typename Visit>
  void for_each_kind(Visit visit) const {
    if (networks) visit(*networks);
    if (countries) visit(*countries);
    if (continents) visit(*continents);
  }

  [[nodiscard]] std::vector<const Fence*> fences() const;
  [[nodiscard]] bool any_strict() const { return !fences().empty(); }
  [[nodiscard]] uint64_t digest() const;

  bool operator==(const GeoRules& other) const { return digest() == other.digest(); }
};

// As in "10.0.0.0/8", "DE" or "EU".
std::string rule_key_text(const Prefix& network);
std::string rule_key_text(geo::Country country);
std::string rule_key_text(geo::Continent continent);

struct MatchedRules {
  const GeoRule* preferred = nullptr;
  const GeoRule* fence = nullptr;
};

// `area` comes from an atlas compiled for `spec`.
MatchedRules match_rules(const GeoRules& rules, const geo::AtlasSpec& spec,
                         const geo::Area& area) noexcept;

}  // namespace gslb::model
