#include "server/config/geo_section.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "server/config/limits.h"
#include "server/config/sections.h"
#include "server/config/values.h"

namespace gslb {
namespace {

Result<Prefix> parse_network_key(std::string_view text) {
  auto prefix = Prefix::parse(text);
  if (prefix && prefix->address.is_v4_mapped()) {
    return failure("\"{}\" is IPv4-mapped, and would match nobody; write it as IPv4", text);
  }
  return prefix;
}

Result<Country> parse_country_key(std::string_view text) {
  if (const auto country = parse_country(text)) return *country;
  std::string_view hint = " such as DE or BR";
  if (equal_ignoring_case(text, "UK")) hint = "; the United Kingdom is GB";
  if (parse_continent(text)) hint = "; put it under continents";
  return failure("\"{}\" is not a two-letter ISO 3166 country code{}", text, hint);
}

Result<Continent> parse_continent_key(std::string_view text) {
  if (const auto continent = parse_continent(text)) return *continent;
  return failure("\"{}\" is not AF, AN, AS, EU, NA, OC or SA", text);
}

std::string rule_key_text(const Prefix& network) { return network.to_string(); }
std::string rule_key_text(Country country) { return country.to_string(); }
std::string rule_key_text(Continent continent) { return std::string(to_string(continent)); }

// Reads the global rules, or those of one service.
class GeoRulesReader {
 public:
  GeoRulesReader(const Draft& draft, const Service* service) : draft_(draft), service_(service) {}

  WrittenGeoRules read(YamlFields& fields) const {
    WrittenGeoRules geo = draft_.geo;
    const YamlValue countries = fields["countries"];
    const YamlValue continents = fields["continents"];
    read_kind(fields["networks"], parse_network_key, geo.rules.networks, geo.confinements[0]);
    read_kind(countries, parse_country_key, geo.rules.countries, geo.confinements[1]);
    read_kind(continents, parse_continent_key, geo.rules.continents, geo.confinements[2]);
    if (countries || continents) check_nesting(geo.rules, countries ? countries : continents);
    return geo;
  }

 private:
  template <typename Key>
  void read_kind(const YamlValue& value, Result<Key> (*parse_key)(std::string_view),
                 RulesBy<Key>& rules, std::vector<Confinement>& confinements) const {
    if (!value) return;
    std::map<Key, GeoRule> written;
    std::set<std::vector<RegionId>> allowed_sets;
    RepeatCheck repeats;
    confinements.clear();
    for (const YamlEntry& entry : value.entries(limit::kGeoRules)) {
      const size_t errors_before = value.error_count();
      const auto key = entry.key.parse(parse_key);
      GeoRule rule = read_rule(entry.value);
      if (!key || !repeats.is_new(rule_key_text(*key), entry.key)) continue;
      if (rule.regions.empty() || value.error_count() != errors_before) continue;
      std::vector<RegionId> allowed = rule.regions;
      std::ranges::sort(allowed);
      if (!rule.strict) {
        check_effect(allowed, entry.value);
      } else if (allowed_sets.insert(allowed).second) {
        confinements.push_back({allowed, rule_key_text(*key), entry.key.origin().where.line});
      }
      written.emplace(*key, std::move(rule));
    }
    rules =
        written.empty() ? nullptr : std::make_shared<std::map<Key, GeoRule>>(std::move(written));
  }

  [[nodiscard]] GeoRule read_rule(const YamlValue& value) const {
    if (!value.is_map()) return {.regions = read_region_list(value)};
    YamlFields fields = value.fields();
    return {.regions = read_region_list(fields.required("regions")),
            .strict = fields["strict"].boolean().value_or(false)};
  }

  [[nodiscard]] std::vector<RegionId> read_region_list(const YamlValue& value) const {
    std::vector<RegionId> regions;
    RepeatCheck repeats;
    for (const YamlValue& item : value.some_items(limit::kRegions)) {
      const auto id = draft_.region_named(item);
      if (id && repeats.is_new(draft_.plan.regions[*id].name, item)) regions.push_back(*id);
    }
    return regions;
  }

  // A global preference may suit only some services, but a service's own should suit it.
  void check_effect(const std::vector<RegionId>& preferred, const YamlValue& rule) const {
    if (service_ == nullptr || service_->endpoints.empty()) return;
    const auto is_preferred = [&](const Endpoint& endpoint) {
      return std::ranges::binary_search(preferred, endpoint.region);
    };
    if (service_->policy != Policy::kNearest) {
      rule.has_no_effect("under this policy, where only strict rules apply");
    } else if (std::ranges::none_of(service_->endpoints, is_preferred)) {
      rule.has_no_effect("since the service has no endpoint in these regions");
    }
  }

  void check_nesting(const GeoRules& rules, const YamlValue& blamed) const {
    if (!rules.countries || !rules.continents) return;
    for (const auto& [country, rule] : *rules.countries) {
      const auto outer = rules.continents->find(continent_of(country));
      if (rule.strict || outer == rules.continents->end() || !outer->second.strict) continue;
      for (const RegionId region : rule.regions) {
        if (std::ranges::count(outer->second.regions, region) > 0) continue;
        blamed.warning(fmt::format(
            "{0} prefers {1}, but the strict rule for {2} keeps its clients out of there; make "
            "the rule for {0} strict to override it",
            country.to_string(), draft_.plan.regions[region].name, to_string(outer->first)));
        break;
      }
    }
  }

  const Draft& draft_;
  const Service* service_;  // Null for the global rules.
};

}  // namespace

WrittenGeoRules read_service_geo(const YamlValue& value, const Service& service,
                                 const Draft& draft) {
  YamlFields fields = value.fields();
  return GeoRulesReader(draft, &service).read(fields);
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

}  // namespace gslb
