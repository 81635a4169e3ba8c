#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "geo/atlas.h"
#include "geo/place.h"

namespace gslb::geo {

// Ranks regions by distance, counting their bias and their tier.
class DistanceRanking {
 public:
  // `regions` are by RegionId, and must outlive it.
  explicit DistanceRanking(std::span<const Position> regions);

  // All of them, the nearest first. The result lasts until the next call.
  std::span<const RegionId> rank(Coordinates client);

 private:
  std::span<const Position> regions_;
  std::vector<SpherePoint> points_;  // Empty unless plain distance alone ranks them.
  std::vector<uint64_t> sort_keys_;
  std::vector<RegionId> ranking_;
};

}  // namespace gslb::geo
