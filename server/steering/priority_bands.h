#pragma once

#include <optional>

#include "server/steering/load_controller.h"

namespace gslb::steering {

// Bands are recovered from their mean, which rounds.
inline constexpr double kRoundingOfBands = 1e-9;

// Applies the control law to one priority at a time: the lowest that still has clients to lose, or
// the highest that has some to regain.
//
// No feed says how load divides among priorities. Treating them as equal oscillates when the one
// being moved is most of the load, and crawls when it is little. So each is first taken to be all
// of it, which is always stable, and is moved faster as utilization is seen not to follow.
class PriorityBands {
 public:
  Admission adjust(Admission admission, Priorities present, LoadReading reading);

 private:
  // An unbroken run of corrections to one priority in one direction, as it stood at the start.
  struct Push {
    size_t priority;
    bool shedding;
    double cached;
    double utilization;
  };

  [[nodiscard]] size_t next_to_move(const AdmitByPriority& admit, bool shedding) const;
  [[nodiscard]] double leverage(double cached, double utilization) const;
  [[nodiscard]] double mean(const AdmitByPriority& shares) const;

  Priorities present_;
  AdmitByPriority cached_{};
  std::optional<Push> push_;
};

}  // namespace gslb::steering
