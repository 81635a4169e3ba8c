#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/ip.h"
#include "geo/atlas.h"
#include "geo/place.h"
#include "server/model/endpoint.h"
#include "server/model/region.h"

namespace gslb::model {

struct GeoRule {
  std::vector<geo::RegionId> regions;  // Most preferred first; never empty.
  bool strict = false;                 // Its clients never go elsewhere.
  int line = 0;                        // For messages, where its source has lines.
};

// The key of the default rule.
struct EveryoneElse {
  auto operator<=>(const EveryoneElse&) const = default;
};

// The regions to which some clients are confined.
struct Fence {
  std::vector<geo::RegionId> regions;  // Sorted.
  std::string clients;                 // The key of one of their rules, such as "DE".
  int line = 0;                        // And its line.
};

// The rules of one kind, with what would be too slow to work out for each pool that shares them.
template <typename Key>
struct RuleSet {
  explicit RuleSet(std::map<Key, GeoRule> rules);

  std::map<Key, GeoRule> by_key;
  // What the strict rules name, and what the others do. Neither has two with the same regions.
  std::vector<Fence> fences;
  std::vector<Fence> preferences;
  std::vector<Key> examples;  // The key of one rule for each of those.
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

// The fences that keep a pool's `only_by_rule` regions for the clients whose rules name them.
struct Reservation {
  std::vector<geo::RegionId> regions;  // Those regions, sorted.
  // The pool's other regions, with those of these that a rule names, by key_for() that rule.
  std::map<uint64_t, GeoRule> allowed;
  std::vector<Fence> fences;  // The same, but for an empty one.

  // Zero if it names none of them.
  [[nodiscard]] uint64_t key_for(std::span<const geo::RegionId> named) const noexcept;
};

// What few pools have. Every route holds its pool's rules, so these cost the others one pointer.
struct RareRules {
  RulesBy<geo::Asn> asns;
  RulesBy<geo::Subdivision> subdivisions;
  RulesBy<EveryoneElse> everyone_else;
  std::shared_ptr<const Reservation> reservation;  // The Model sets it.

  // They follow those of a client's own rule, before distance has a say.
  [[nodiscard]] std::span<const geo::RegionId> default_regions() const noexcept {
    if (!everyone_else) return {};
    return everyone_else->by_key.begin()->second.regions;
  }

  bool operator==(const RareRules&) const = default;
};

// A client follows the most specific rule that matches it, and is confined by the most specific
// strict one. The default matches only those whom no other does. Under the failover and weighted
// policies only the confinement applies.
struct GeoRules {
  Seldom<RareRules> rare;
  RulesBy<Prefix> networks;
  RulesBy<geo::Country> countries;
  RulesBy<geo::Continent> continents;

  // Visits the RuleSet of each kind that has one, the most specific first.
  template <typename Visit>
  void for_each_kind(Visit visit) const {
    if (networks) visit(*networks);
    if (rare->asns) visit(*rare->asns);
    if (rare->subdivisions) visit(*rare->subdivisions);
    if (countries) visit(*countries);
    if (continents) visit(*continents);
    if (rare->everyone_else) visit(*rare->everyone_else);
  }

  // Sets the reservation of a pool that lies in the sorted regions `used`, or clears it.
  void reserve(std::span<const geo::RegionId> used, std::span<const Region> regions);

  [[nodiscard]] bool reserves(geo::RegionId region) const {
    return rare->reservation && std::ranges::binary_search(rare->reservation->regions, region);
  }

  // Those of the strict rules and of the reservation.
  [[nodiscard]] std::vector<const Fence*> fences() const;
  [[nodiscard]] bool any_strict() const { return !fences().empty(); }
  // These two leave out the reservation.
  [[nodiscard]] uint64_t digest() const;
  [[nodiscard]] uint64_t key_digest() const;

  bool operator==(const GeoRules& other) const { return digest() == other.digest(); }
};

// As in "10.0.0.0/8", "AS7922", "US-CA", "DE" or "EU".
template <typename Key>
std::string rule_key_text(const Key& key) {
  return key.to_string();
}
std::string rule_key_text(geo::Continent continent);
std::string rule_key_text(EveryoneElse key);

struct MatchedRules {
  const GeoRule* preferred = nullptr;
  // A strict rule, or else one of the Reservation's, which is not strict.
  const GeoRule* fence = nullptr;

  [[nodiscard]] bool is_strict() const noexcept { return fence != nullptr && fence->strict; }
  [[nodiscard]] bool allows(geo::RegionId region) const noexcept {
    return fence == nullptr || std::ranges::find(fence->regions, region) != fence->regions.end();
  }
};

// `area` comes from an atlas compiled for `spec`. Where no database locates it and no other rule
// matches, the default does not either, since the client's resolver may tell more.
MatchedRules match_rules(const GeoRules& rules, const geo::AtlasSpec& spec,
                         const geo::Area& area) noexcept;
// For a client of whom nothing is known.
MatchedRules match_default(const GeoRules& rules) noexcept;

}  // namespace gslb::model
