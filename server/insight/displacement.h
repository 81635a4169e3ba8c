#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/insight/server_state.h"

// Where load would go if more were drained. The amount comes from the regions' feeds, and its
// direction from putting sample clients to the real steering tables.
namespace gslb::insight {

enum class Headroom : uint8_t {
  kEnough,   // Every region that gains load stays within its target.
  kTight,    // One passes its target, but none its limit.
  kShort,    // One passes its limit, or some load has nowhere to go.
  kUnknown,  // A region that gives or takes load has no current report.
};

// Utilizations are absent where a report is lacking.
struct RegionOutlook {
  double share = 0;  // Of the traffic that moves, as it first lands.
  std::optional<double> utilization;
  std::optional<double> at_first;
  std::optional<double> settled;  // Once shedding has passed the excess on.
  bool gains = false;
};

struct Displacement {
  std::vector<RegionOutlook> regions;  // By RegionId.
  Headroom headroom = Headroom::kEnough;
  bool moves = false;
  bool strands = false;                 // Some of what moves finds no healthy endpoint.
  std::vector<std::string> unmeasured;  // The regions that make the headroom unknown.
};

// The change from the present load to that under `drains`, taken at their full effect.
Displacement displace(const ServerState& state, const std::vector<steering::Drain>& drains);

// What the other regions would have to bear, as a clause.
std::string describe_headroom(const model::Model& model, const Displacement& displacement);

}  // namespace gslb::insight
