#include "geo/distance_ranking.h"

#include <algorithm>
#include <cmath>

namespace gslb::geo {

DistanceRanking::DistanceRanking(std::span<const Position> regions) : regions_(regions) {
  const auto is_plain = [](const Position& one) { return one == Position{one.coordinates}; };
  if (!std::ranges::all_of(regions, is_plain)) return;
  for (const Position& region : regions) points_.emplace_back(region.coordinates);
}

std::span<const RegionId> DistanceRanking::rank(Coordinates client) {
  // Distances are rounded, to a few metres at worst, so that equal ones tie whatever the error of
  // the arithmetic, and the region's id decides.
  constexpr double kStepsPerUnit = 0x1p40;
  constexpr double kStepsPerKm = 1000;
  const SpherePoint point(client);
  sort_keys_.clear();
  for (size_t id = 0; id < regions_.size(); ++id) {
    const double steps = points_.empty()
                             ? (regions_[id].remoteness_from(client) + kMostBiasKm) * kStepsPerKm
                             : point.squared_chord_to(points_[id]) * kStepsPerUnit;
    sort_keys_.push_back(static_cast<uint64_t>(std::llrint(steps)) << 16 | id);
  }
  std::ranges::sort(sort_keys_);
  ranking_.clear();
  for (const uint64_t key : sort_keys_) ranking_.push_back(static_cast<RegionId>(key));
  return ranking_;
}

}  // namespace gslb::geo
