#pragma once

#include "server/steering/damper.h"
#include "server/steering/lump.h"
#include "server/steering/priority_bands.h"

namespace gslb::steering {

// A run of corrections in one direction at steady demand, as things stood when it began. It shows
// how much of the load follows the admit fraction.
struct Effort {
  bool cutting = false;
  bool ramping = false;  // Rising demand ended the one before, and not at once.
  double cached = 1;
  double utilization = 0;  // Zero when none is under way.
  double need = 0;         // The part of the load that had to go.
  Duration age{};
};

// What to do when cuts bring no relief.
enum class Resolve : uint8_t { kStop, kGoOn, kHurry };

// Moves one kind of client out of a region and back, and judges by the result how far to go.
struct Valve {
  Effort effort;
  LumpWatch watch;
  bool stalled = false;  // It has stopped cutting, for want of relief.
  // The part of the load that is still to be had from these clients, as far as can be seen.
  double leverage = 1;
  Damper damper;
  PriorityBands bands;

  // `smoothed` is the reading's utilization without most of its noise.
  Admission adjust(Admission admission, Priorities priorities, LoadReading reading, double smoothed,
                   Resolve resolve);

 private:
  void follow_effort(double cached, const LoadReading& reading, double smoothed);
  [[nodiscard]] double cautious_floor(double smoothed) const;
};

}  // namespace gslb::steering
