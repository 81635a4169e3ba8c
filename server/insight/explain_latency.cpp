#include "server/insight/explain_latency.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/clock.h"
#include "geo/latency/map_ranking.h"

namespace gslb::insight {

LatencyExplainer::LatencyExplainer(const ServerState& state, const steering::Client& client,
                                   steering::LocatedBy by)
    : state_(state), map_(state.atlas().latency_map().get()) {
  if (map_ == nullptr || !state.atlas().spec().by_latency) return;
  // The map may know a subnet that only its resolver locates.
  if (client.subnet) look_up(client.subnet->address);
  if (entries_.empty() && by == steering::LocatedBy::kResolver) look_up(client.resolver);
}

void LatencyExplainer::look_up(const IpAddress& address) {
  const geo::Atlas& atlas = state_.atlas();
  const geo::MapRanking ranking(*map_, atlas.spec().region_names, atlas.spec().regions);
  const std::span<const geo::RegionId> by_distance = atlas.ranked(address).area->ranking;
  entries_ = ranking.entries_for(address, atlas.country_of(address), by_distance);
  std::erase_if(entries_, [&](const geo::MapEntry* one) { return ranking.order_of(*one).empty(); });
}

nlohmann::json LatencyExplainer::entry_json(const geo::MapEntry& entry) const {
  using nlohmann::json;
  const geo::Evidence& evidence = entry.evidence;
  json regions = json::array();
  for (const geo::MapRegion region : entry.order) regions.push_back(map_->regions[region]);
  json measurements = json::array();
  for (const auto& [region, count, median_ms] : evidence.measurements) {
    measurements.push_back(
        {{"region", map_->regions[region]}, {"median_ms", median_ms}, {"count", count}});
  }
  json age;
  if (evidence.newest) age = std::max<Duration>(to_wall(state_.now) - *evidence.newest, 0s) / 1s;
  return {{"clients", map_->describe(entry.clients)},
          {"level", to_string(evidence.level)},
          {"regions", std::move(regions)},
          {"waiting", evidence.is_waiting},
          {"measurements", std::move(measurements)},
          {"age_s", std::move(age)}};
}

nlohmann::json LatencyExplainer::to_json() const {
  using nlohmann::json;
  json entries = json::array();
  for (const auto* one : entries_) entries.insert(entries.begin(), entry_json(*one));
  const bool is_dated = map_ != nullptr && map_->built;
  return {{"has_map", map_ != nullptr},
          {"built", is_dated ? json(format_rfc3339(*map_->built)) : json()},
          {"level", entry() != nullptr ? to_string(entry()->evidence.level) : "distance"},
          {"entries", std::move(entries)}};
}

}  // namespace gslb::insight
