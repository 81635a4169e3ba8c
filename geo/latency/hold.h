#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "geo/latency/map_ranking.h"

namespace gslb::geo {

// The orders of some clients, each of the same regions.
struct OrdersInPlay {
  const RegionOrder& held;           // Their own, after the last build.
  const RegionOrder& was_inherited;  // That of the level above, after the last build.
  const RegionOrder& inherited;      // That of the level above, after this one.
};

// Their order after this build. A place changes hands once `builds` in a row have found that its
// holder is beaten by the margin, or that the inherited choice is no worse. `waited` counts those
// builds by place, and is empty when no change is wanted. `costs` are by RegionId.
RegionOrder next_order(const OrdersInPlay& orders, std::span<const float> costs, int builds,
                       std::vector<uint8_t>& waited);

// As few of the first regions of `order` as make it of `inherited`, by put_first().
std::span<const RegionId> difference_from(std::span<const RegionId> inherited,
                                          std::span<const RegionId> order);

}  // namespace gslb::geo
