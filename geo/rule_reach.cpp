#include "geo/rule_reach.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "base/text.h"

namespace gslb::geo {
namespace {

bool is_a_part(const Subdivision& subdivision) { return subdivision.name != Subdivision::kUnknown; }

template <typename Key>
std::vector<Key> missing_from(const std::set<Key>& found, const std::vector<Key>& wanted) {
  std::vector<Key> missing;
  std::ranges::set_difference(wanted, found, std::back_inserter(missing));
  return missing;
}

template <typename Key>
std::string first_few(const std::vector<Key>& keys) {
  constexpr size_t kMostShown = 5;
  std::vector<std::string> shown;
  for (const Key& key : std::span(keys).first(std::min(keys.size(), kMostShown))) {
    shown.push_back(escape_controls(key.to_string()));
  }
  const size_t rest = keys.size() - shown.size();
  return join(shown, ", ") + (rest > 0 ? fmt::format(" and {} more", rest) : "");
}

}  // namespace

void RuleReach::note_place(const LocatedBlock& block) {
  has_places_ = true;
  has_countries_ |= block.place.country.known();
  has_continents_ |= block.place.continent != Continent::kUnknown;
  if (spec_.subdivisions.empty()) return;
  for (Subdivision& one : block.subdivisions()) subdivisions_.insert(std::move(one));
}

void RuleReach::report(std::vector<std::string>& warnings) const {
  if (spec_.databases.empty()) return;
  const auto warn_if = [&](bool holds, std::string_view what, std::string_view outcome) {
    if (holds) warnings.push_back(fmt::format("{}, so {}", lacks(what), outcome));
    return holds;
  };
  warn_if(spec_.by_nearest && !has_places_, "locations", "distance plays no part");
  warn_if(!spec_.countries.empty() && !has_countries_, "countries", "their rules match nobody");
  warn_if(!spec_.continents.empty() && !has_continents_, "continents", "their rules match nobody");

  const std::vector<Asn> asns = missing_from(asns_, spec_.asns);
  if (!asns.empty() &&
      !warn_if(asns_.empty(), "AS numbers",
               "the rules under asns match nobody; add an ASN database to geo.databases")) {
    warnings.push_back(lacks_keys(asns));
  }
  const std::vector<Subdivision> parts = missing_from(subdivisions_, spec_.subdivisions);
  if (!parts.empty() &&
      !warn_if(
          std::ranges::any_of(parts, is_a_part) && std::ranges::none_of(subdivisions_, is_a_part),
          "subdivisions", "their rules match nobody; put a City database first in geo.databases")) {
    warnings.push_back(lacks_keys(parts) + examples_in(parts.front().country));
  }
}

std::string RuleReach::lacks(std::string_view what) const {
  return fmt::format("{} {} no {}", join(spec_.databases, " and "),
                     spec_.databases.size() == 1 ? "has" : "have", what);
}

template <typename Key>
std::string RuleReach::lacks_keys(const std::vector<Key>& missing) const {
  return fmt::format("{}, so {} nobody", lacks("network in " + first_few(missing)),
                     missing.size() == 1 ? "that rule matches" : "those rules match");
}

// They show whether the database goes by codes or by names.
std::string RuleReach::examples_in(Country country) const {
  std::vector<Subdivision> known;
  std::ranges::copy_if(subdivisions_, std::back_inserter(known),
                       [&](const Subdivision& one) { return one.country == country; });
  return known.empty() ? "" : "; a rule can name " + first_few(known);
}

}  // namespace gslb::geo
