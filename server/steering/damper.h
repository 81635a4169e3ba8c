#pragma once

#include <cstdint>

#include "server/steering/load_controller.h"

namespace gslb::steering {

// Lowers the controller's gain while utilization swings from one side of its target to the other.
//
// The law takes caches to expire evenly over a TTL. When they expire together, as behind one large
// resolver or after a scope has narrowed, full gain overshoots and the swings grow.
struct Damper {
  enum class Side : uint8_t { kNeither, kHot, kCold };

  double share_of_gain = 1;
  Side side = Side::kNeither;  // Of the latest excursion from the target, while it is recent.
  Duration since_excursion{};

  // `admission` is what led to the reading.
  void observe(const LoadReading& reading, Admission admission);
};

}  // namespace gslb::steering
