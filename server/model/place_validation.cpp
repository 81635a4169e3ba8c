#include "server/model/place_validation.h"

#include <algorithm>
#include <set>

#include "base/text.h"

namespace gslb::model {
namespace {

bool has_rule_for_everyone(const GeoRules& rules) {
  using enum geo::Continent;
  const auto has_family = [&](Family family) {
    return rules.networks->by_key.contains({IpAddress::from_bits(family, 0), 0});
  };
  const auto has_continent = [&](geo::Continent one) {
    return rules.continents->by_key.contains(one);
  };
  constexpr std::array kInhabited{kAfrica, kAsia, kEurope, kNorthAmerica, kOceania, kSouthAmerica};
  return rules.rare->everyone_else ||
         (rules.networks && std::ranges::all_of(kFamilies, has_family)) ||
         (rules.continents && std::ranges::all_of(kInhabited, has_continent));
}

// Where the pool's own policy takes its endpoints to be, but for regions that are only by rule.
std::set<geo::RegionId> ranked_regions(const Pool& pool, const std::vector<Region>& regions) {
  std::set<geo::RegionId> ranked;
  const std::vector<Endpoint>& declared = pool.as_declared();
  for (size_t position = 0; position < declared.size(); ++position) {
    geo::RegionId region = declared[position].region;
    if (region == Endpoint::kNoRegion) region = pool.nested_at(position)->regions.front();
    if (!regions[region].only_by_rule) ranked.insert(region);
  }
  return ranked;
}

std::set<geo::RegionId> reserved_regions(const Pool& pool, const std::vector<Region>& regions) {
  std::set<geo::RegionId> reserved;
  for (const Endpoint& endpoint : pool.endpoints) {
    if (regions[endpoint.region].only_by_rule) reserved.insert(endpoint.region);
  }
  return reserved;
}

bool is_named_by_a_rule(const Pool& pool, geo::RegionId region) {
  const auto names_it = [&](const Fence& list) {
    return std::ranges::binary_search(list.regions, region);
  };
  bool named = false;
  pool.for_each_level([&](const Pool& level) {
    level.geo.for_each_kind([&](const auto& kind) {
      named = named || std::ranges::any_of(kind.fences, names_it) ||
              std::ranges::any_of(kind.preferences, names_it);
    });
  });
  return named;
}

}  // namespace

void check_locations(const Pool& pool, const std::vector<Region>& regions, Findings& findings) {
  const auto is_placed = [&](const Endpoint& one) {
    return one.region != Endpoint::kNoRegion && regions[one.region].has_location;
  };
  if (!ranks_regions(pool.policy) || std::ranges::all_of(pool.as_declared(), is_placed)) return;
  const std::set<geo::RegionId> ranked = ranked_regions(pool, regions);
  if (ranked.size() < 2 || has_rule_for_everyone(pool.geo)) return;
  const auto unlocated =
      std::ranges::find_if(ranked, [&](geo::RegionId id) { return !regions[id].has_location; });
  if (unlocated == ranked.end()) return;
  findings.error(Part::kEndpoints,
                 fmt::format("go by distance, but region {} has no location; give it one, or set "
                             "geo.default in place of distance",
                             regions[*unlocated].name));
}

bool check_reservation(const Pool& pool, const std::vector<Region>& regions, Findings& findings) {
  const std::set<geo::RegionId> reserved = reserved_regions(pool, regions);
  if (reserved.empty()) return true;
  for (const Family family : kFamilies) {
    const auto is_open = [&](const Endpoint& one) {
      return one.serves(family) && !reserved.contains(one.region);
    };
    if (!pool.serves(family) || std::ranges::any_of(pool.endpoints, is_open)) continue;
    findings.error(
        Part::kWhole,
        fmt::format("has {} addresses only in regions that are only_by_rule, such as {}, "
                    "which leaves other clients none; add an endpoint for them",
                    to_string(family), regions[*reserved.begin()].name));
    return false;
  }
  for (const geo::RegionId region : reserved) {
    if (is_named_by_a_rule(pool, region)) continue;
    findings.warning(Part::kWhole, fmt::format("sends nobody to {}, which is only_by_rule, since "
                                               "none of its geo rules names it",
                                               regions[region].name));
  }
  return true;
}

bool check_open_to_all(const Pool& pool, const std::vector<Region>& regions, Findings& findings) {
  const std::set<geo::RegionId> reserved = reserved_regions(pool, regions);
  if (reserved.empty()) return true;
  findings.error(Part::kExclusive,
                 fmt::format("cannot hold while {} is only_by_rule, and so kept from some clients",
                             regions[*reserved.begin()].name));
  return false;
}

}  // namespace gslb::model
