#include "server/sources/config/geo_section.h"

#include <algorithm>

#include "base/text.h"
#include "server/sources/config/limits.h"
#include "server/sources/config/place_keys.h"
#include "server/sources/config/sections.h"
#include "server/sources/config/values.h"

namespace gslb::config {
namespace {

Result<Prefix> parse_network_key(std::string_view text) {
  auto prefix = Prefix::parse(text);
  if (prefix && prefix->address.is_v4_mapped()) {
    return failure("\"{}\" is IPv4-mapped, and would match nobody; write it as IPv4", text);
  }
  return prefix;
}

template <typename Key>
const model::GeoRule* strict_rule_for(const model::RulesBy<Key>& rules, const Key& key) {
  if (!rules) return nullptr;
  const auto found = rules->by_key.find(key);
  return found != rules->by_key.end() && found->second.strict ? &found->second : nullptr;
}

// Reads the global rules, or those of one pool.
class GeoRulesReader {
 public:
  GeoRulesReader(const Draft& draft, const model::Pool* pool) : draft_(draft), pool_(pool) {}

  model::GeoRules read(YamlFields& fields) const {
    model::GeoRules geo = draft_.geo;
    model::RareRules rare = *geo.rare;
    const YamlValue subdivisions = fields["subdivisions"];
    const YamlValue countries = fields["countries"];
    const YamlValue continents = fields["continents"];
    read_kind(fields["networks"], parse_network_key, geo.networks);
    read_kind(fields["asns"], parse_asn_key, rare.asns);
    read_kind(subdivisions, parse_subdivision_key, rare.subdivisions);
    read_kind(countries, parse_country_key, geo.countries);
    read_kind(continents, parse_continent_key, geo.continents);
    read_default(fields["default"], rare.everyone_else);
    if (rare != *geo.rare) geo.rare = std::move(rare);

    if (countries || continents) check_countries(geo, countries ? countries : continents);
    if (subdivisions) check_subdivisions(geo, subdivisions);
    return geo;
  }

 private:
  template <typename Key>
  void read_kind(const YamlValue& value, Result<Key> (*parse_key)(std::string_view),
                 model::RulesBy<Key>& rules) const {
    if (!value) return;
    std::map<Key, model::GeoRule> written;
    RepeatCheck repeats;
    for (const YamlEntry& entry : value.entries(limit::kGeoRules)) {
      const size_t errors_before = value.error_count();
      const auto key = entry.key.parse(parse_key);
      model::GeoRule rule = read_rule(entry.value);
      if (!key || !repeats.is_new(model::rule_key_text(*key), entry.key)) continue;
      if (rule.regions.empty() || value.error_count() != errors_before) continue;
      written.emplace(*key, finish_rule(std::move(rule), entry.key, entry.value));
    }
    rules = model::make_rules(std::move(written));
  }

  void read_default(const YamlValue& value, model::RulesBy<model::EveryoneElse>& rules) const {
    if (!value) return;
    const size_t errors_before = value.error_count();
    rules = nullptr;
    if (!value.is_map() && value.items(limit::kRegions).empty()) return;
    if (value.error_count() != errors_before) return;
    model::GeoRule rule = read_rule(value);
    for (const geo::RegionId region : rule.regions) {
      if (!draft_.globals.regions[region].only_by_rule) continue;
      value.error(fmt::format("cannot send everyone else to {}, which is only_by_rule",
                              draft_.globals.regions[region].name));
    }
    if (rule.regions.empty()) return;
    rules =
        model::make_rules<model::EveryoneElse>({{{}, finish_rule(std::move(rule), value, value)}});
  }

  [[nodiscard]] model::GeoRule finish_rule(model::GeoRule rule, const YamlValue& key,
                                           const YamlValue& value) const {
    if (rule.strict) {
      rule.line = key.origin().where.line;
    } else {
      check_effect(rule.regions, value);
    }
    return rule;
  }

  [[nodiscard]] model::GeoRule read_rule(const YamlValue& value) const {
    if (!value.is_map()) return {.regions = read_region_list(value)};
    YamlFields fields = value.fields();
    return {.regions = read_region_list(fields.required("regions")),
            .strict = fields["strict"].boolean().value_or(false)};
  }

  [[nodiscard]] std::vector<geo::RegionId> read_region_list(const YamlValue& value) const {
    std::vector<geo::RegionId> regions;
    RepeatCheck repeats;
    for (const YamlValue& item : value.some_items(limit::kRegions)) {
      const auto id = draft_.region_named(item);
      if (id && repeats.is_new(draft_.globals.regions[*id].name, item)) regions.push_back(*id);
    }
    return regions;
  }

  // A global preference may suit only some services, but a service's own should suit it.
  void check_effect(const std::vector<geo::RegionId>& preferred, const YamlValue& rule) const {
    if (pool_ == nullptr || pool_->endpoints.empty()) return;
    const auto is_preferred = [&](const model::Endpoint& endpoint) {
      return std::ranges::count(preferred, endpoint.region) > 0 ||
             endpoint.region == model::Endpoint::kNoRegion;
    };
    const auto is_reserved = [&](geo::RegionId id) {
      return draft_.globals.regions[id].only_by_rule;
    };
    if (std::ranges::any_of(preferred, is_reserved)) return;
    if (!model::ranks_regions(pool_->policy)) {
      rule.has_no_effect("under this policy, where only strict rules apply");
    } else if (std::ranges::none_of(pool_->endpoints, is_preferred)) {
      rule.has_no_effect(fmt::format("since the {} has no endpoint in these regions",
                                     pool_->is_shared ? "pool" : "service"));
    }
  }

  void check_countries(const model::GeoRules& rules, const YamlValue& blamed) const {
    if (!rules.countries) return;
    for (const auto& [country, rule] : rules.countries->by_key) {
      check_within(country.to_string(), rule, rules.continents, geo::continent_of(country), blamed);
    }
  }

  void check_subdivisions(const model::GeoRules& rules, const YamlValue& blamed) const {
    if (!rules.rare->subdivisions) return;
    for (const auto& [part, rule] : rules.rare->subdivisions->by_key) {
      if (!check_within(part.to_string(), rule, rules.countries, part.country, blamed)) {
        check_within(part.to_string(), rule, rules.continents, continent_of(part.country), blamed);
      }
    }
  }

  // Whether `outer` has a strict rule.
  template <typename Key>
  bool check_within(const std::string& clients, const model::GeoRule& rule,
                    const model::RulesBy<Key>& outer_rules, Key outer,
                    const YamlValue& blamed) const {
    const model::GeoRule* fence = strict_rule_for(outer_rules, outer);
    if (fence == nullptr) return false;
    for (const geo::RegionId region : rule.regions) {
      if (rule.strict || std::ranges::count(fence->regions, region) > 0) continue;
      blamed.warning(fmt::format(
          "{0} prefers {1}, but the strict rule for {2} keeps its clients out of there; make "
          "the rule for {0} strict to override it",
          clients, draft_.globals.regions[region].name, model::rule_key_text(outer)));
      break;
    }
    return true;
  }

  const Draft& draft_;
  const model::Pool* pool_;  // Null for the global rules.
};

}  // namespace

model::GeoRules read_pool_geo(const YamlValue& value, const model::Pool& pool, const Draft& draft) {
  YamlFields fields = value.fields();
  return GeoRulesReader(draft, &pool).read(fields);
}

void read_geo_section(YamlFields& root, Draft& draft) {
  YamlFields fields = root["geo"].fields();
  RepeatCheck repeats;
  for (const YamlValue& item : fields["databases"].some_items(limit::kShortList)) {
    const auto path = item.file_path();
    if (path && repeats.is_new(*path, item)) {
      draft.settings.databases.push_back({*path, item.origin()});
    }
  }
  draft.globals.uses_registered_country = fields["registered_country"].boolean().value_or(true);
  draft.geo = GeoRulesReader(draft, nullptr).read(fields);
}

}  // namespace gslb::config
