#include "server/model/confinement.h"

#include <algorithm>
#include <unordered_set>

namespace gslb::model {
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
  explicit TypicalClient(geo::Continent continent) : TypicalClient(EveryoneElse()) {
    area_.continent = continent;
  }
  // The default is only for clients who are located, which any ranking shows.
  explicit TypicalClient(EveryoneElse /*key*/) { area_.ranking = kAnyRanking; }

  [[nodiscard]] MatchedRules match(const GeoRules& rules) const {
    return match_rules(rules, spec_, area_);
  }

 private:
  static constexpr std::array<geo::RegionId, 1> kAnyRanking{};

  geo::AtlasSpec spec_;
  geo::Area area_;
};

// Follows a typical client of each rule in a tree through all of its pools.
class ConfinementSearch {
 public:
  ConfinementSearch(const Pool& root, EndpointId first) : root_(root), first_(first) {
    root.for_each_level([this](const Pool& level) {
      const auto is_same = [&](const GeoRules* known) { return *known == level.geo; };
      if (level.geo.any_strict() && std::ranges::none_of(rules_, is_same)) {
        rules_.push_back(&level.geo);
      }
    });
  }

  std::vector<Confinement> run() && {
    for (const GeoRules* rules : rules_) {
      rules->for_each_kind([this](const auto& kind) { this->try_each(kind); });
    }
    try_key(EveryoneElse());
    return std::move(found_);
  }

 private:
  // Rules that name the same regions differ only in what other pools say of their clients.
  template <typename Key>
  void try_each(const RuleSet<Key>& rules) {
    for (const Key& key : rules.examples) try_key(key);
    size_t spare = rules_.size() > 1 ? kMostRulesTried : 0;
    for (auto at = rules.by_key.begin(); spare > 0 && at != rules.by_key.end(); ++at, --spare) {
      try_key(at->first);
    }
  }

  template <typename Key>
  void try_key(const Key& key) {
    LeafSet leaves;
    descend(root_, nullptr, first_, TypicalClient(key), leaves);
    if (known_.insert(leaves).second) found_.push_back({rule_key_text(key), leaves});
  }

  void descend(const Pool& level, const Pool* outer, size_t leaf, const TypicalClient& client,
               LeafSet& leaves) {
    path_.push_back(adds_strict_rules(level, outer) ? client.match(level.geo) : MatchedRules());
    for (size_t position = 0; position < level.as_declared().size(); ++position) {
      if (const Pool* inner = level.nested_at(position)) {
        descend(*inner, &level, leaf, client, leaves);
        leaf += inner->endpoints.size();
      } else {
        leaves[leaf++] = path_allows(level.as_declared()[position].region);
      }
    }
    path_.pop_back();
  }

  // As Choice::may_use() does for a real client.
  [[nodiscard]] bool path_allows(geo::RegionId region) const {
    bool is_shut_out = false;
    bool is_let_in = false;
    for (const MatchedRules& rules : path_) {
      if (rules.is_strict() && !rules.allows(region)) return false;
      if (rules.fence != nullptr) (rules.allows(region) ? is_let_in : is_shut_out) = true;
    }
    return is_let_in || !is_shut_out;
  }

  const Pool& root_;
  EndpointId first_;
  std::vector<const GeoRules*> rules_;  // Each different set that confines anyone.
  std::vector<MatchedRules> path_;      // From the root down to the level being visited.
  std::unordered_set<LeafSet> known_;
  std::vector<Confinement> found_;
};

}  // namespace

bool adds_strict_rules(const Pool& pool, const Pool* outer) {
  return pool.geo.any_strict() && (outer == nullptr || outer->geo != pool.geo);
}

bool has_nested_strict_rules(const Pool& pool) {
  return std::ranges::any_of(pool.nested, [&](const auto& inner) {
    return inner && (adds_strict_rules(*inner, &pool) || has_nested_strict_rules(*inner));
  });
}

std::vector<Confinement> confinements_of(const Pool& pool, EndpointId first) {
  if (has_nested_strict_rules(pool)) return ConfinementSearch(pool, first).run();
  std::vector<Confinement> found;
  for (const Fence* fence : pool.geo.fences()) {
    LeafSet& leaves = found.emplace_back(Confinement{fence->clients}).leaves;
    for (size_t id = 0; id < pool.endpoints.size(); ++id) {
      leaves[first + id] = std::ranges::binary_search(fence->regions, pool.endpoints[id].region);
    }
  }
  return found;
}

}  // namespace gslb::model
