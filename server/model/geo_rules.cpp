#include "server/model/geo_rules.h"

#include <algorithm>
#include <iterator>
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

void offer_networks(MatchedRules& matched, const NetworkRules& rules, const Prefix& network) {
  const auto* rule = longest_match(rules, network);
  while (rule != nullptr) {
    offer(matched, rule->second);
    if (rule->first.length == 0) break;
    rule = longest_match(rules, parent_of(rule->first));
  }
}

void offer_finer(MatchedRules& matched, const RareRules& rules, const geo::AtlasSpec& spec,
                 const geo::Area& area) {
  if (area.asn.known()) offer_rule_for(matched, rules.asns, area.asn);
  for (const uint16_t position : area.subdivisions) {
    if (position == geo::Area::kNoSubdivision) break;
    offer_rule_for(matched, rules.subdivisions, spec.subdivisions[position]);
  }
}

// A strict rule names all that its clients may use, so they need no other fence.
MatchedRules with_reservation(MatchedRules matched, const RareRules& rules) {
  if (!rules.reservation || matched.fence != nullptr) return matched;
  const Reservation& reservation = *rules.reservation;
  const uint64_t key =
      matched.preferred != nullptr ? reservation.key_for(matched.preferred->regions) : 0;
  matched.fence = &reservation.allowed.find(key)->second;
  return matched;
}

template <typename Part>
uint64_t digest_by(const GeoRules& rules, Part part) {
  // AF, AS, NA and SA are countries as well as continents.
  uint64_t digest = rules.countries ? 1 : 0;
  rules.for_each_kind([&](const auto& kind) { digest = mix(digest + part(kind)); });
  return digest;
}

std::shared_ptr<const Reservation> make_reservation(const GeoRules& rules,
                                                    std::span<const geo::RegionId> used,
                                                    std::vector<geo::RegionId> reserved) {
  auto reservation = std::make_shared<Reservation>(Reservation{std::move(reserved)});
  const auto admit = [&](const Fence& named) {
    const auto [entry, is_new] =
        reservation->allowed.try_emplace(reservation->key_for(named.regions));
    if (!is_new) return;
    std::vector<geo::RegionId>& allowed = entry->second.regions;
    std::ranges::copy_if(used, std::back_inserter(allowed), [&](geo::RegionId region) {
      return std::ranges::binary_search(named.regions, region) ||
             !std::ranges::binary_search(reservation->regions, region);
    });
    if (!allowed.empty()) reservation->fences.push_back({allowed, named.clients, named.line});
  };
  admit({.clients = rule_key_text(EveryoneElse())});
  rules.for_each_kind([&](const auto& kind) { std::ranges::for_each(kind.preferences, admit); });
  return reservation;
}

}  // namespace

std::string rule_key_text(geo::Continent continent) { return std::string(to_string(continent)); }
std::string rule_key_text(EveryoneElse /*key*/) { return "everyone else"; }

template <typename Key>
RuleSet<Key>::RuleSet(std::map<Key, GeoRule> rules) : by_key(std::move(rules)) {
  std::set<std::pair<bool, std::vector<geo::RegionId>>> seen;
  for (const auto& [key, rule] : by_key) {
    const std::string clients = rule_key_text(key);
    key_digest = mix(key_digest ^ stable_hash(clients));
    digest = mix((digest ^ key_digest) + rule.strict);
    has_empty_rule |= rule.regions.empty();
    for (const geo::RegionId region : rule.regions) {
      digest = mix(digest + region + 1);
      regions_needed = std::max<size_t>(regions_needed, region + 1);
    }
    std::vector<geo::RegionId> named = rule.regions;
    std::ranges::sort(named);
    if (!seen.insert({rule.strict, named}).second) continue;
    examples.push_back(key);
    (rule.strict ? fences : preferences).push_back({std::move(named), clients, rule.line});
  }
}

template struct RuleSet<Prefix>;
template struct RuleSet<geo::Asn>;
template struct RuleSet<geo::Subdivision>;
template struct RuleSet<geo::Country>;
template struct RuleSet<geo::Continent>;
template struct RuleSet<EveryoneElse>;

uint64_t Reservation::key_for(std::span<const geo::RegionId> named) const noexcept {
  uint64_t key = 0;
  for (const geo::RegionId region : named) {
    if (std::ranges::binary_search(regions, region)) key += mix(region + 1);
  }
  return key;
}

void GeoRules::reserve(std::span<const geo::RegionId> used, std::span<const Region> regions) {
  std::vector<geo::RegionId> reserved;
  std::ranges::copy_if(used, std::back_inserter(reserved),
                       [&](geo::RegionId region) { return regions[region].only_by_rule; });
  if (reserved.empty() && !rare->reservation) return;
  RareRules next = *rare;
  next.reservation =
      reserved.empty() ? nullptr : make_reservation(*this, used, std::move(reserved));
  rare = std::move(next);
}

std::vector<const Fence*> GeoRules::fences() const {
  std::vector<const Fence*> all;
  const auto collect = [&](const auto& holder) {
    for (const Fence& fence : holder.fences) all.push_back(&fence);
  };
  for_each_kind(collect);
  if (rare->reservation) collect(*rare->reservation);
  return all;
}

uint64_t GeoRules::digest() const {
  return digest_by(*this, [](const auto& kind) { return kind.digest; });
}

uint64_t GeoRules::key_digest() const {
  return digest_by(*this, [](const auto& kind) { return kind.key_digest; });
}

MatchedRules match_rules(const GeoRules& rules, const geo::AtlasSpec& spec,
                         const geo::Area& area) noexcept {
  MatchedRules matched;
  if (rules.networks && area.network != geo::Area::kNoNetwork) {
    offer_networks(matched, rules.networks->by_key, spec.networks[area.network]);
  }
  const bool has_rare = !rules.rare.is_default();
  if (has_rare) offer_finer(matched, *rules.rare, spec, area);
  if (area.country.known()) offer_rule_for(matched, rules.countries, area.country);
  if (area.continent != geo::Continent::kUnknown) {
    offer_rule_for(matched, rules.continents, area.continent);
  }
  if (!has_rare) return matched;
  if (matched.preferred == nullptr && !area.ranking.empty()) return match_default(rules);
  return with_reservation(matched, *rules.rare);
}

MatchedRules match_default(const GeoRules& rules) noexcept {
  MatchedRules matched;
  offer_rule_for(matched, rules.rare->everyone_else, EveryoneElse());
  return with_reservation(matched, *rules.rare);
}

}  // namespace gslb::model
