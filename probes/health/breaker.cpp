#include "probes/health/breaker.h"

#include <algorithm>
#include <cmath>

namespace gslb::probes {
namespace {

// More doublings than any pair of durations can tell apart.
constexpr int kMaxTrips = 50;

Breaker after_pass(Breaker breaker, const ProbeTiming& timing, Time now) {
  if (breaker.down() && ++breaker.streak < timing.rise) {
    breaker.state = BreakerState::kHalfOpen;
    return breaker;
  }
  if (!breaker.up()) breaker.since = now;
  breaker.state = BreakerState::kClosed;
  breaker.streak = 0;
  return breaker;
}

Breaker after_failure(Breaker breaker, const Observation& seen, const ProbeTiming& timing,
                      Time now) {
  if (breaker.up()) {
    if (++breaker.streak < timing.fall) return breaker;
    const bool was_stable = now - breaker.since >= 2 * timing.max_cooldown;
    if (was_stable) breaker.trips = 0;
  }
  const Duration pause = requested_pause(breaker, seen, timing);
  if (!breaker.down()) breaker.since = now;
  // Trips made in a total outage would hold the others back once the first endpoint returns.
  breaker.trips = std::clamp(breaker.trips + (seen.urgent ? 0 : 1), 1, kMaxTrips);
  const Duration cooldown = cooldown_after(seen.urgent ? 1 : breaker.trips, timing, seen.jitter);
  breaker.state = BreakerState::kOpen;
  breaker.streak = 0;
  breaker.retry_at = now + std::max(cooldown, pause);
  return breaker;
}

}  // namespace

Breaker step(Breaker breaker, const Observation& seen, const ProbeTiming& timing, Time now) {
  if (breaker.state == BreakerState::kOpen && now < breaker.retry_at) return breaker;
  return seen.passed ? after_pass(breaker, timing, now) : after_failure(breaker, seen, timing, now);
}

Duration cooldown_after(int trips, const ProbeTiming& timing, double jitter) {
  const double doubled = std::ldexp(to_seconds(timing.cooldown), trips - 1);
  return from_seconds(std::min(doubled, to_seconds(timing.max_cooldown)) * (0.75 + 0.25 * jitter));
}

Duration requested_pause(const Breaker& breaker, const Observation& seen,
                         const ProbeTiming& timing) {
  if (seen.passed || !breaker.down()) return {};
  return std::min(seen.retry_after.value_or(Duration{}), timing.max_cooldown);
}

}  // namespace gslb::probes
