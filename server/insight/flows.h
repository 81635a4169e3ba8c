#pragma once

#include <map>
#include <span>
#include <vector>

#include "server/insight/server_state.h"

namespace gslb::insight {

// Shares of one region's traffic, by the regions that would take them, in order of preference. The
// empty list is for traffic that has nowhere healthy to go. What stays is not listed.
using Flows = std::map<std::vector<geo::RegionId>, double>;

// By RegionId: what leaves each region when the drains `before` give way to those `after`.
std::vector<Flows> trace_flows(const ServerState& state, std::span<const steering::Drain> before,
                               std::span<const steering::Drain> after);

}  // namespace gslb::insight
