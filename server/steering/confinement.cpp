#include "server/steering/confinement.h"

#include <algorithm>
#include <set>
#include <unordered_set>

namespace gslb::steering {
namespace {

// Of each kind, for rules of different pools that overlap. A map of networks may have a million.
constexpr size_t kMostRulesTried = 256;

// A client of whom no more is known than follows from the key of one rule.
class TypicalClient {
 public:
  explicit TypicalClient(const Prefix& network) {
    spec_.networks = {network};
    area_.network = 0;
  }
  explicit TypicalClient(geo::Asn asn) { area_.asn = asn; }
  explicit TypicalClient(const geo::Subdivision& part) : TypicalClient(part.country) {
    spec_.subdivisions = {part};
    area_.subdivisions.front() = 0;
  }
  explicit TypicalClient(geo::Country country) : TypicalClient(geo::continent_of(country)) {
    area_.country = country;
  }
  explicit TypicalClient(geo::Continent continent) : TypicalClient(model::EveryoneElse()) {
    area_.continent = continent;
  }
  // The default is only for clients who are located, which any ranking shows.
  explicit TypicalClient(model::EveryoneElse /*key*/) { area_.ranking = kAnyRanking; }

  [[nodiscard]] model::MatchedRules match(const model::GeoRules& rules) const {
    return model::match_rules(rules, spec_, area_);
  }

 private:
  static constexpr std::array<geo::RegionId, 1> kAnyRanking{};

  geo::AtlasSpec spec_;
  geo::Area area_;
};

// Follows a typical client of each rule in a tree through all of its pools.
class ConfinementSearch {
 public:
  explicit ConfinementSearch(const Route& root) : root_(root) { find_rules(root); }

  std::vector<Confinement> run() && {
    for (const model::GeoRules* rules : rules_) {
      rules->for_each_kind([this](const auto& kind) { this->try_each(kind); });
    }
    try_key(model::EveryoneElse());
    return std::move(found_);
  }

 private:
  void find_rules(const Route& level) {
    const auto is_same = [&](const model::GeoRules* known) { return *known == level.geo; };
    if (level.has_strict_rules && std::ranges::none_of(rules_, is_same)) {
      rules_.push_back(&level.geo);
    }
    for (const auto& inner : level.nested) find_rules(*inner);
  }

  // Rules that name the same regions differ only in what other pools say of their clients.
  template <typename Key>
  void try_each(const model::RuleSet<Key>& rules) {
    size_t spare = rules_.size() > 1 ? kMostRulesTried : 0;
    std::set<std::pair<bool, std::set<geo::RegionId>>> seen;
    for (const auto& [key, rule] : rules.by_key) {
      if (spare == 0 && seen.size() == rules.fences.size() + rules.preferences.size()) return;
      std::set<geo::RegionId> named(rule.regions.begin(), rule.regions.end());
      if (!seen.emplace(rule.strict, std::move(named)).second) {
        if (spare == 0) continue;
        --spare;
      }
      try_key(key);
    }
  }

  template <typename Key>
  void try_key(const Key& key) {
    LeafSet leaves;
    descend(root_, TypicalClient(key), leaves);
    if (known_.insert(leaves).second) found_.push_back({model::rule_key_text(key), leaves});
  }

  void descend(const Route& level, const TypicalClient& client, LeafSet& leaves) {
    path_.push_back(level.has_strict_rules ? client.match(level.geo) : model::MatchedRules());
    for (const FamilyPool& pool : level.pools) {
      for (const Candidate& one : pool.candidates) {
        if (one.nested == nullptr && path_allows(one.region)) leaves.set(one.answer.endpoint);
      }
    }
    for (const auto& inner : level.nested) descend(*inner, client, leaves);
    path_.pop_back();
  }

  // As Choice::may_use() does for a real client.
  [[nodiscard]] bool path_allows(geo::RegionId region) const {
    bool is_shut_out = false;
    bool is_let_in = false;
    for (const model::MatchedRules& rules : path_) {
      if (rules.is_strict() && !rules.allows(region)) return false;
      if (rules.fence != nullptr) (rules.allows(region) ? is_let_in : is_shut_out) = true;
    }
    return is_let_in || !is_shut_out;
  }

  const Route& root_;
  std::vector<const model::GeoRules*> rules_;  // Each different set that confines anyone.
  std::vector<model::MatchedRules> path_;      // From the root down to the level being visited.
  std::unordered_set<LeafSet> known_;
  std::vector<Confinement> found_;
};

}  // namespace

bool has_nested_strict_rules(const Route& route) {
  return std::ranges::any_of(route.nested, [](const auto& inner) {
    return inner->has_strict_rules || has_nested_strict_rules(*inner);
  });
}

std::vector<Confinement> confinements_of(const Route& route) {
  if (has_nested_strict_rules(route)) return ConfinementSearch(route).run();
  std::vector<Confinement> found;
  const std::vector<const model::Fence*> fences = route.geo.fences();
  if (fences.empty()) return found;
  for (const model::Fence* fence : fences) found.push_back({fence->clients});
  for (const FamilyPool& pool : route.pools) {
    for (const Candidate& leaf : pool.leaves()) {
      for (size_t index = 0; index < fences.size(); ++index) {
        if (!std::ranges::binary_search(fences[index]->regions, leaf.region)) continue;
        found[index].leaves.set(leaf.answer.endpoint);
      }
    }
  }
  return found;
}

}  // namespace gslb::steering
