#include "base/clock.h"

#include <atomic>

namespace gslb {

Duration clock_step() {
  static std::atomic<Duration> followed{};
  for (;;) {
    Duration known = followed;
    // The thread may be preempted between two readings, so the step is known only within bounds.
    const Time before = steady_now();
    const Time wall = wall_now();
    const Duration least = wall - steady_now();
    const Duration most = wall - before;
    if (known > least - kLeastClockStep && known < most + kLeastClockStep) return known;
    if (most - least < kLeastClockStep / 4) followed.compare_exchange_strong(known, least);
  }
}

Time to_wall(Time steady, Duration step) {
  return steady == kNever || steady == Time() ? steady : steady + step;
}

Time to_steady(Time wall, Duration step) { return to_wall(wall, -step); }

}  // namespace gslb
