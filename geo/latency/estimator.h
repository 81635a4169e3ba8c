#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "geo/latency/builder.h"
#include "geo/latency/map_ranking.h"

namespace gslb::geo {

// What a kilometre is taken to cost until something is measured.
inline constexpr float kPriorMsPerKm = 0.017F;
// The cost of a region of which neither distance nor samples say anything.
inline constexpr float kUnknownCost = std::numeric_limits<float>::infinity();

// What the samples say of a country's clients with one nearest region, of a block among those, or
// of a subnet in that block.
struct Estimate {
  MapClients clients;  // Its MapRegions, and those of the evidence, are the table's RegionIds.
  IpAddress address;   // Of one of them.
  Country country;
  std::span<const RegionId> by_distance;  // Without the regions that are only by rule.
  // By RegionId, in milliseconds, counting bias. Only their differences mean anything.
  std::span<const float> costs;
  bool is_measured;  // It has a quorum for two regions, so its costs are not merely inherited.
  const Evidence& evidence;
  size_t row;  // Of a subnet, in the table.
};

// Visits each country, block and subnet that has samples, just before those inside it. The order
// depends only on what the table holds.
void estimate_costs(const SampleTable& samples, const Geography& geography,
                    const std::function<void(const Estimate&)>& visit);

Evidence evidence_of(const SampleTable::Subnet& subnet);

}  // namespace gslb::geo
