#pragma once

#include <vector>

#include "base/loop.h"
#include "base/time.h"

namespace gslb::probes {

// Measures the time for which a loop was not listening: busy, starved of CPU or suspended.
class StallMeter : Pinned {
 public:
  // For an answer from elsewhere.
  struct Wait {
    Time started_at;
    Duration timeout{};
    Duration stalls_before{};
  };

  explicit StallMeter(Loop& loop);

  // It measures only while some wait may last. At other times it leaves the loop asleep.
  Wait begin(Duration timeout);
  // How much longer to wait, once the timeout has passed, to make up for stalls. The sum is
  // bounded, so a loop that is always short of CPU still comes to an end.
  Duration extend(const Wait& wait);

  // Both include a stall that has only just ended.
  [[nodiscard]] Duration total(const Wait& wait) const;
  [[nodiscard]] Duration longest(const Wait& wait) const;

 private:
  struct Stall {
    Time ended_at;
    Duration length;
  };

  void watch_until(Time until);
  [[nodiscard]] Duration unrecorded(Time now) const;
  void beat();

  Timer timer_;
  Time until_;
  Time next_beat_ = kNever;
  Duration total_{};
  std::vector<Stall> peaks_;  // In order; each is longer than all that have come since.
};

}  // namespace gslb::probes
