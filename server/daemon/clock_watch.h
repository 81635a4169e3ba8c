#pragma once

#include "base/clock.h"
#include "base/loop.h"

namespace gslb::daemon {

// Notices the wall clock being stepped, and logs it.
class ClockWatch : Pinned {
 public:
  ClockWatch(Loop& loop, Task on_step);

 private:
  void look();

  Task on_step_;
  Duration step_ = clock_step();
  Timer timer_;
};

}  // namespace gslb::daemon
