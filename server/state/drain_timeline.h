#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/clock.h"
#include "server/steering/drain.h"

namespace gslb {

// The drain as a ledger keeps it: its times are moments on the wall clock, and stay so whatever
// becomes of this machine's.
Drain on_wall_clock(Drain drain, Duration step = clock_step());

// Puts a ledger's drains on the steady timeline, for the Engine and the API.
class DrainTimeline {
 public:
  // Takes all the drains. Each stays where it was put until the wall clock steps, and its times are
  // then read again. But no drain waits for a clock that is behind the one that made it: a new one
  // counts as made `now`, and one that has started stays started.
  std::vector<Drain> place(const std::vector<Drain>& stored, Time now = steady_now(),
                           Duration step = clock_step());

 private:
  struct Placement {
    Drain stored;
    Drain placed;
  };

  std::map<std::string, Placement> placements_;  // By id.
  Duration step_{};
};

}  // namespace gslb
