#include "server/sources/config/geo_section.h"

#include <algorithm>

#include "base/text.h"
#include "server/sources/config/limits.h"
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

Result<geo::Country> parse_country_key(std::string_view text) {
  if (const auto country = geo::parse_country(text)) return *country;
  std::string_view hint = " such as DE or BR";
  if (equal_ignoring_case(text, "UK")) hint = "; the United Kingdom is GB";
  if (geo::parse_continent(text)) hint = "; put it under continents";
  return failure("\"{}\" is not a two-letter ISO 3166 country code{}", text, hint);
}

Result<geo::Continent> parse_continent_key(std::string_view text) {
  if (const auto continent = geo::parse_continent(text)) return *continent;
  return failure("\"{}\" is not AF, AN, AS, EU, NA, OC or SA", text);
}

// Reads the global rules, or those of one pool.
class GeoRulesReader {
 public:
  GeoRulesReader(const Draft& draft, const model::Pool* pool) : draft_(draft), pool_(pool) {}

  model::GeoRules read(YamlFields& fields) const {
    model::GeoRules geo = draft_.geo;
    const YamlValue countries = fields["countries"];
    const YamlValue continents = fields["continents"];
    read_kind(fields["networks"], parse_network_key, geo.networks);
    read_kind(countries, parse_country_key, geo.countries);
    read_kind(continents, parse_continent_key, geo.continents);
    if (countries || continents) check_nesting(geo, countries ? countries : continents);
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
      if (rule.strict) {
        rule.line = entry.key.origin().where.line;
      } else {
        check_effect(rule.regions, entry.value);
      }
      written.emplace(*key, std::move(rule));
    }
    rules = model::make_rules(std::move(written));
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
      return std::ranges::count(preferred, endpoint.region) > 0;
    };
    if (pool_->policy != model::Policy::kNearest) {
      rule.has_no_effect("under this policy, where only strict rules apply");
    } else if (std::ranges::none_of(pool_->endpoints, is_preferred)) {
      rule.has_no_effect(fmt::format("since the {} has no endpoint in these regions",
                                     pool_->is_shared ? "pool" : "service"));
    }
  }

  void check_nesting(const model::GeoRules& rules, const YamlValue& blamed) const {
    if (!rules.countries || !rules.continents) return;
    for (const auto& [country, rule] : rules.countries->by_key) {
      const auto outer = rules.continents->by_key.find(geo::continent_of(country));
      if (rule.strict || outer == rules.continents->by_key.end() || !outer->second.strict) continue;
      for (const geo::RegionId region : rule.regions) {
        if (std::ranges::count(outer->second.regions, region) > 0) continue;
        blamed.warning(fmt::format(
            "{0} prefers {1}, but the strict rule for {2} keeps its clients out of there; make "
            "the rule for {0} strict to override it",
            country.to_string(), draft_.globals.regions[region].name, to_string(outer->first)));
        break;
      }
    }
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
  draft.geo = GeoRulesReader(draft, nullptr).read(fields);
}

}  // namespace gslb::config
