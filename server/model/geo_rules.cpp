#include "server/model/geo_rules.h"

#include <algorithm>
#include <set>

#include "base/hash.h"

namespace gslb::model {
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
  const auto found = rules->by_key.find(key);
  if (found != rules->by_key.end()) offer(matched, found->second);
}

}  // namespace

std::string rule_key_text(const Prefix& network) { return network.to_string(); }
std::string rule_key_text(geo::Country country) { return country.to_string(); }
std::string rule_key_text(geo::Continent continent) { return std::string(to_string(continent)); }

template <typename Key>
RuleSet<Key>::RuleSet(std::map<Key, GeoRule> rules) : by_key(std::move(rules)) {
  std::set<std::vector<geo::RegionId>> fenced;
  for (const auto& [key, rule] : by_key) {
    const std::string clients = rule_key_text(key);
    key_digest = mix(key_digest ^ stable_hash(clients));
    digest = mix((digest ^ key_digest) + rule.strict);
    has_empty_rule |= rule.regions.empty();
    for (const geo::RegionId region : rule.regions) {
      digest = mix(digest + region + 1);
      regions_needed = std::max<size_t>(regions_needed, region + 1);
    }
    if (!rule.strict) continue;
    std::vector<geo::RegionId> allowed = rule.regions;
    std::ranges::sort(allowed);
    if (fenced.insert(allowed).second) fences.push_back({std::move(allowed), clients, rule.line});
  }
}

template struct RuleSet<Prefix>;
template struct RuleSet<geo::Country>;
template struct RuleSet<geo::Continent>;

std::vector<const Fence*> GeoRules::fences() const {
  std::vector<const Fence*> all;
  for_each_kind([&](const auto& rules) {
    for (const Fence& fence : rules.fences) all.push_back(&fence);
  });
  return all;
}

uint64_t GeoRules::digest() const {
  const auto of = [](const auto& rules) { return rules ? rules->digest : 0; };
  return mix(mix(of(networks)) + of(countries)) + of(continents);
}

MatchedRules match_rules(const GeoRules& rules, const geo::AtlasSpec& spec,
                         const geo::Area& area) noexcept {
  MatchedRules matched;
  if (rules.networks && area.network != geo::Area::kNoNetwork) {
    const auto* rule = longest_match(rules.networks->by_key, spec.networks[area.network]);
    while (rule != nullptr) {
      offer(matched, rule->second);
      if (rule->first.length == 0) break;
      rule = longest_match(rules.networks->by_key, parent_of(rule->first));
    }
  }
  if (area.country.known()) offer_rule_for(matched, rules.countries, area.country);
  if (area.continent != geo::Continent::kUnknown) {
    offer_rule_for(matched, rules.continents, area.continent);
  }
  return matched;
}

}  // namespace gslb::model
