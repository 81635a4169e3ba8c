#pragma once

#include <cstdint>

#include "base/time.h"

namespace gslb {

enum class BreakerState : uint8_t {
  kUnknown,   // Never probed: the first result decides.
  kClosed,    // Up.
  kOpen,      // Down, and left alone until its cooldown ends.
  kHalfOpen,  // Down, and on trial.
};

// A plain value, so that it can be carried over a reload and stored across a restart.
struct Breaker {
  BreakerState state = BreakerState::kUnknown;
  int streak = 0;  // Consecutive failures while closed, or passes while half-open.
  int trips = 0;   // Recent openings; each doubles the cooldown.
  Time since;      // When it last changed between up and down.
  Time retry_at;   // The end of the cooldown.

  [[nodiscard]] bool up() const { return state == BreakerState::kClosed; }
  [[nodiscard]] bool down() const { return !up() && state != BreakerState::kUnknown; }
  // Failing probes, but not yet down.
  [[nodiscard]] bool wavering() const { return up() && streak > 0; }
};

}  // namespace gslb
