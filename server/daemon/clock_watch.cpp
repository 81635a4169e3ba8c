#include "server/daemon/clock_watch.h"

#include "base/log.h"

namespace gslb::daemon {
namespace {

constexpr Duration kClockLookPeriod = 250ms;

}  // namespace

ClockWatch::ClockWatch(Loop& loop, Task on_step)
    : on_step_(std::move(on_step)), timer_(loop, [this] { look(); }) {
  timer_.repeat(kClockLookPeriod);
}

void ClockWatch::look() {
  const Duration change = clock_step() - step_;
  if (change == 0s) return;
  step_ += change;
  on_step_();
  log_warning("the system clock has been set {} by {}", change > 0s ? "forward" : "back",
              format_duration(std::chrono::abs(change)));
}

}  // namespace gslb::daemon
