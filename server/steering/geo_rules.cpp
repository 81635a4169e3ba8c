#include "server/steering/geo_rules.h"

#include <algorithm>

namespace gslb {
namespace {

using NetworkRules = std::map<Prefix, GeoRule>;

Prefix parent_of(const Prefix& prefix) {
  return {prefix.address.masked(prefix.length - 1), static_cast<uint8_t>(prefix.length - 1)};
}

// A rule that contains `prefix` also contains every rule that sorts between the two. So when the
// rule just before `prefix` is no match, the search can widen until it takes that rule in.
const NetworkRules::value_type* longest_match(const NetworkRules& rules, Prefix prefix) {
  for (;;) {
    auto before = rules.upper_bound(prefix);
    if (before == rules.begin()) return nullptr;
    const Prefix& network = (--before)->first;
    if (network.contains(prefix)) return &*before;
    if (network.address.family() != prefix.address.family()) return nullptr;
    while (!prefix.contains(network)) prefix = parent_of(prefix);
  }
}

// Rules are offered from the most specific to the least.
void offer(MatchedRules& matched, const GeoRule& rule) {
  if (matched.preferred == nullptr) matched.preferred = &rule;
  if (matched.fence == nullptr && rule.strict) matched.fence = &rule;
}

template <typename Key>
void offer_rule_for(MatchedRules& matched, const RulesBy<Key>& rules, const Key& key) {
  if (!rules) return;
  if (const auto found = rules->find(key); found != rules->end()) offer(matched, found->second);
}

template <typename Key>
bool has_strict_rule(const RulesBy<Key>& rules) {
  return rules && std::ranges::any_of(*rules, [](const auto& rule) { return rule.second.strict; });
}

}  // namespace

bool GeoRules::any_strict() const {
  return has_strict_rule(continents) || has_strict_rule(countries) || has_strict_rule(networks);
}

MatchedRules match_rules(const GeoRules& rules, const AtlasSpec& spec, const Area& area) noexcept {
  MatchedRules matched;
  if (rules.networks && area.network != Area::kNoNetwork) {
    const auto* rule = longest_match(*rules.networks, spec.networks[area.network]);
    while (rule != nullptr) {
      offer(matched, rule->second);
      if (rule->first.length == 0) break;
      rule = longest_match(*rules.networks, parent_of(rule->first));
    }
  }
  if (area.country.known()) offer_rule_for(matched, rules.countries, area.country);
  if (area.continent != Continent::kUnknown) {
    offer_rule_for(matched, rules.continents, area.continent);
  }
  return matched;
}

}  // namespace gslb
