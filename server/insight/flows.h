#pragma once

#include <map>
#include <vector>

#include "server/insight/situation.h"

namespace gslb {

// Shares of one region's traffic, by the regions that would take them, in order of preference. The
// empty list is for traffic that has nowhere healthy to go. What stays is not listed.
using Flows = std::map<std::vector<RegionId>, double>;

// By RegionId: what leaves each region when `before` gives way to `after`.
std::vector<Flows> trace_flows(const Situation& situation, const SteeringTable& before,
                               const SteeringTable& after);

}  // namespace gslb
