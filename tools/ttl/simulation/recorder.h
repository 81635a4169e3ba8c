#pragma once

#include "server/steering/region_loads.h"
#include "tools/ttl/simulation/outcome.h"
#include "tools/ttl/simulation/world.h"

namespace gslb::ttl {

// Averages the steps of a run into few enough samples to draw.
class Recorder {
 public:
  explicit Recorder(const Scenario& scenario);

  void record(size_t step, const Flow& flow, World& world, const steering::RegionLoads& loads);
  Outcome& outcome() { return outcome_; }

 private:
  Duration step_;
  size_t steps_;
  size_t steps_per_sample_;
  Outcome outcome_;
};

}  // namespace gslb::ttl
