#pragma once

#include "base/loop.h"
#include "base/time.h"

namespace gslb::probes {

// Adds up the time for which a loop was not listening: busy, starved of CPU or suspended.
class StallMeter : Pinned {
 public:
  explicit StallMeter(Loop& loop);

  // Keeps it measuring until then. At other times it leaves the loop asleep.
  void watch_until(Time until);
  // Including a stall that has only just ended.
  [[nodiscard]] Duration total(Time now) const;

 private:
  void beat();

  Timer timer_;
  Time until_;
  Time next_beat_ = kNever;
  Duration total_{};
};

}  // namespace gslb::probes
