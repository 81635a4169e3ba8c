#pragma once

#include <algorithm>

#include "base/time.h"

namespace gslb::steering {

// A share that moves in a straight line and then stays. Tables hold ramps rather than their
// values, so that the passing of time rebuilds nothing. The default is always 1.
struct Ramp {
  Time start;
  Duration length{};
  double from = 1;
  double to = 1;

  static constexpr Ramp constant(double share) { return {.from = share, .to = share}; }

  [[nodiscard]] Time end() const noexcept { return start + length; }

  [[nodiscard]] double at(Time now) const noexcept {
    if (now >= end()) return to;
    if (now <= start) return from;
    return from + (to - from) * (to_seconds(now - start) / to_seconds(length));
  }
};

// The TTL as the load controller counts it, however extreme the configured one is.
constexpr Duration control_period(Duration ttl) { return std::clamp<Duration>(ttl, 1s, 5min); }

inline constexpr double kSlowStartShare = 0.1;

// Gains a quarter of the clients in each TTL, and is over within five minutes.
inline Ramp slow_start(Time now, Duration ttl, double from = kSlowStartShare) {
  const Duration length = from_seconds((1 - from) * 4 * to_seconds(control_period(ttl)));
  return {now, std::min<Duration>(length, 5min), from, 1};
}

// The share of displaced clients that go to all other regions, rather than to the next nearest.
// Sending them all next door at once is how one region's failure becomes two.
inline Ramp spreading(Time now, Duration ttl, double share = 1) {
  return {now, from_seconds(share * 20 * to_seconds(control_period(ttl))), share, 0};
}

// After this long, no slow start or spread is left of any event.
inline constexpr Duration kLongestMove = 20 * control_period(Duration::max());

}  // namespace gslb::steering
