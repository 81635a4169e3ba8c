#pragma once

#include <span>
#include <string>
#include <vector>

#include "geo/atlas.h"
#include "geo/latency/map.h"

namespace gslb::geo {

// Regions, the best first. It is empty for clients of whom nothing is known.
using RegionOrder = std::vector<RegionId>;

// Moves `first` to the front of `order`, and leaves the rest as they are.
void put_first(std::span<const RegionId> first, RegionOrder& order);

// What a map means among the regions of one configuration. All its arguments must outlive it.
class MapRanking {
 public:
  // `names` and `positions` are by RegionId.
  MapRanking(const LatencyMap& map, std::span<const std::string> names,
             std::span<const Position> positions);

  // `by_distance` is the client's order without the map.
  [[nodiscard]] std::vector<const MapEntry*> entries_for(
      const IpAddress& client, Country country, std::span<const RegionId> by_distance) const;
  // The order that those entries make of it. It is empty only if `by_distance` is, and they name no
  // region that may be used.
  [[nodiscard]] RegionOrder rank(std::span<const MapEntry* const> entries,
                                 std::span<const RegionId> by_distance) const;

  // Without the regions that are unknown, or only for those whom a rule sends.
  [[nodiscard]] RegionOrder order_of(const MapEntry& entry) const;
  // Puts the regions that the map's maker did not know back where distance has them.
  void restore_new_regions(std::span<const RegionId> by_distance, RegionOrder& order) const;
  [[nodiscard]] std::optional<RegionId> id_of(MapRegion region) const { return ids_[region]; }

 private:
  const LatencyMap& map_;
  std::span<const std::string> names_;
  std::span<const Position> positions_;
  std::vector<std::optional<RegionId>> ids_;  // By MapRegion.
  std::vector<bool> is_new_;                  // By RegionId; empty if none is.
  int shortest_prefix_ = UINT8_MAX;           // Among the map's networks.
};

// Every region, as a client would rank them who stood at `first`.
RegionOrder order_around(RegionId first, std::span<const Position> positions);

}  // namespace gslb::geo
