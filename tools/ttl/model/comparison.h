#pragma once

#include "tools/ttl/model/drill.h"
#include "tools/ttl/model/failover.h"

namespace gslb::ttl {

// A drill beside the model, on the drill's own clock.
struct Comparison {
  Drill drill;
  Departure predicted;     // Given the detection time of this drill.
  double bound = 0;        // Includes the worst detection time, if the clock starts at the failure.
  double largest_gap = 0;  // Between the two curves, as a share of traffic.

  [[nodiscard]] bool exceeds_bound() const { return drill.last_stale() > bound; }
};

// The clients of `conditions` must conform.
Comparison compare(Drill drill, Conditions conditions);

}  // namespace gslb::ttl
