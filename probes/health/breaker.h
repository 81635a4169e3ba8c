#pragma once

#include <cstdint>
#include <optional>

#include "base/time.h"
#include "probes/reports.h"
#include "probes/settings.h"

namespace gslb::probes {

enum class BreakerState : uint8_t {
  kUnknown,   // Never probed: the first result decides.
  kClosed,    // Up.
  kOpen,      // Down, and left alone until its cooldown ends.
  kHalfOpen,  // Down, and on trial.
};

// A plain value, so that it can be carried over a reload and stored across a restart.
struct Breaker {
  BreakerState state = BreakerState::kUnknown;
  int streak = 0;          // Consecutive failures while closed, or passes while half-open.
  int trips = 0;           // Recent openings; each doubles the cooldown.
  Time since;              // When it last changed between up and down.
  Time retry_at;           // The end of the cooldown.
  CheckId check = 0;       // Whose results it has counted; zero if that is not known.
  bool timed_out = false;  // The latest failure is known to have been a timeout.

  [[nodiscard]] bool up() const { return state == BreakerState::kClosed; }
  [[nodiscard]] bool down() const { return !up() && state != BreakerState::kUnknown; }
  // Failing probes, but not yet down.
  [[nodiscard]] bool wavering() const { return up() && streak > 0; }
  // Failing probes promptly, as by a refusal, or else in a way that is not known.
  [[nodiscard]] bool rebuffed() const { return (down() || wavering()) && !timed_out; }

  bool operator==(const Breaker&) const = default;
};

// A probe that passed or failed, and the circumstances that bear on the cooldown.
struct Observation {
  bool passed = false;
  std::optional<Duration> retry_after;
  bool urgent = false;  // A whole service is down, so the cooldown must not grow.
  double jitter = 1;    // Uniform in [0, 1].
};

Breaker step(Breaker breaker, const Observation& seen, const ProbeTiming& timing, Time now);

// The cooldown after this many trips. Jitter takes off up to a quarter.
Duration cooldown_after(int trips, const ProbeTiming& timing, double jitter);

// How long the endpoint's own Retry-After keeps us away, given the breaker that it met.
Duration requested_pause(const Breaker& breaker, const Observation& seen,
                         const ProbeTiming& timing);

}  // namespace gslb::probes
