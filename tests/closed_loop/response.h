#pragma once

#include "tools/ttl/simulation/outcome.h"

namespace gslb::ttl {

// How one region's utilization answered the trouble. Times are in seconds from the onset.
struct Response {
  double peak = 0;
  double over_capacity = 0;  // For how long.
  double excess = 0;         // Utilization above 1, integrated.
  double settled_after = 0;  // When it first came within 0.05 above the target.
  double undershoot = 0;     // The furthest that it fell below the target after that.
  // These are of the last quarter of the run.
  double mean = 0;
  double highest = 0;
  double swing = 0;
};

Response response_of(const Outcome& outcome, geo::RegionId region);

// The highest utilization of any region but this one.
double peak_elsewhere(const Outcome& outcome, geo::RegionId region);
// The greatest lasting swing of any region.
double worst_swing(const Outcome& outcome);
int collapses(const Outcome& outcome);

// The part of `samples` from `from` to `to` after the onset.
Samples between(const Outcome& outcome, const Samples& samples, Duration from, Duration to);
double mean_of(const Samples& samples);

}  // namespace gslb::ttl
