#pragma once

#include <span>

#include "server/steering/headroom.h"
#include "server/steering/table.h"

// The steps of a region's controller. The spans are by RegionId.
namespace gslb::steering {

// Takes the reading's utilization in, and decides how many guests the region can have.
void take_stock(std::span<const RegionFacts> facts, std::span<RegionLoad> loads, geo::RegionId id,
                const LoadReading& reading);

// Then decides which of its own clients it keeps. Returns why it holds back, if it does.
Restraint shed(std::span<const RegionFacts> facts, std::span<RegionLoad> loads, geo::RegionId id,
               const LoadReading& reading);

// Has a swamped region that is back take its clients again, and be cut afresh as they arrive.
// `still_cached` is the part of them that have not left meanwhile.
void resume(RegionLoad& load, double still_cached);

// Brings every gate into line with the controllers. Returns whether any answer may change.
bool set_gates(std::span<const RegionFacts> facts, std::span<RegionLoad> loads,
               std::span<RegionGate> gates, Time now);

}  // namespace gslb::steering
