#include "geo/latency/map_ranking.h"

#include <algorithm>
#include <numeric>

namespace gslb::geo {

void put_first(std::span<const RegionId> first, RegionOrder& order) {
  auto place = order.begin();
  for (const RegionId region : first) {
    const auto found = std::find(place, order.end(), region);
    if (found != order.end()) std::rotate(place++, found, found + 1);
  }
}

RegionOrder order_around(RegionId first, std::span<const Position> positions) {
  std::vector<double> remoteness;
  remoteness.reserve(positions.size());
  for (const Position& position : positions) {
    remoteness.push_back(position.remoteness_from(positions[first].coordinates));
  }
  RegionOrder order(positions.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](RegionId id) { return remoteness[id]; });
  put_first({&first, 1}, order);
  return order;
}

MapRanking::MapRanking(const LatencyMap& map, std::span<const std::string> names,
                       std::span<const Position> positions)
    : map_(map), names_(names), positions_(positions), ids_(map.regions.size()) {
  for (size_t id = 0; id < names.size(); ++id) {
    const auto known = std::ranges::find(map.regions, names[id]);
    if (known != map.regions.end()) {
      ids_[known - map.regions.begin()] = static_cast<RegionId>(id);
    } else if (map.lists_all_regions) {
      is_new_.resize(names.size());
      is_new_[id] = true;
    }
  }
  for (const MapEntry& entry : map.entries) {
    const std::optional<Prefix>& network = entry.clients.network;
    if (network) shortest_prefix_ = std::min<int>(shortest_prefix_, network->length);
  }
}

std::vector<const MapEntry*> MapRanking::entries_for(const IpAddress& client, Country country,
                                                     std::span<const RegionId> by_distance) const {
  // The map's maker knew nothing of a later region, even where that is now the nearest.
  const auto nearest = std::ranges::find_if(
      by_distance, [this](RegionId id) { return is_new_.empty() || !is_new_[id]; });
  return map_.entries_for(client, country,
                          nearest == by_distance.end() ? std::string_view() : names_[*nearest],
                          shortest_prefix_);
}

RegionOrder MapRanking::order_of(const MapEntry& entry) const {
  RegionOrder order;
  order.reserve(entry.order.size());
  for (const MapRegion region : entry.order) {
    const std::optional<RegionId> id = ids_[region];
    if (id && positions_[*id].tier != Position::Tier::kReserved) order.push_back(*id);
  }
  return order;
}

void MapRanking::restore_new_regions(std::span<const RegionId> by_distance,
                                     RegionOrder& order) const {
  if (is_new_.empty() || by_distance.empty()) return;
  std::erase_if(order, [this](RegionId id) { return is_new_[id]; });
  for (auto place = by_distance.begin(); place != by_distance.end(); ++place) {
    if (is_new_[*place]) order.insert(order.begin() + (place - by_distance.begin()), *place);
  }
}

RegionOrder MapRanking::rank(std::span<const MapEntry* const> entries,
                             std::span<const RegionId> by_distance) const {
  RegionOrder order(by_distance.begin(), by_distance.end());
  for (const MapEntry* entry : entries) {
    const RegionOrder first = order_of(*entry);
    if (order.empty() && !first.empty()) order = order_around(first.front(), positions_);
    put_first(first, order);
  }
  restore_new_regions(by_distance, order);
  return order;
}

}  // namespace gslb::geo
