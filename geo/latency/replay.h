#pragma once

#include <string>
#include <vector>

#include "geo/latency/sample_table.h"

namespace gslb::geo {

// A table as it would be just after the newest of some samples.
struct Replay {
  SampleTable table;
  Time now;
  size_t too_soon = 0;      // As Intake has it.
  size_t without_room = 0;  // In the table, or in their block.
  size_t outlived = 0;      // Older than the lifetime of a subnet that then falls silent.
};

// The order of `samples` makes no difference.
Replay replay_samples(std::vector<LatencySample> samples, std::vector<std::string> regions);

}  // namespace gslb::geo
