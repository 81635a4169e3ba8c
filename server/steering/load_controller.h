#pragma once

#include <array>
#include <bitset>

#include "base/time.h"

// The control law: a logarithmic PI controller without windup. docs/steering.md explains it.
namespace gslb {

inline constexpr double kLeastAdmit = 0.02;
inline constexpr double kLeastUtilization = 0.01;

struct Admission {
  double admit = 1;   // The share of its clients that the region takes.
  double cached = 1;  // The share that resolvers' caches are thought to be sending it.
};

struct LoadReading {
  double utilization;
  double target;
  Duration ttl;
  Duration elapsed;          // Since the report before.
  Duration delay;            // From measurement to arrival.
  double ceiling = 1;        // What slow start allows the region just now.
  double leverage = 1;       // The part of the load that the share being adjusted accounts for.
  double share_of_gain = 1;  // From the Damper.
};

// What Admission::cached has become by the time of the reading.
double refresh_caches(Admission admission, const LoadReading& reading);

Admission adjust(Admission admission, const LoadReading& reading);

// Whether the overflow is too much for the next nearest region alone.
bool sheds_hard(const LoadReading& reading);

// When everything is hot no region can reach its own target, and all aim just above the mean.
double floating_target(double configured, double mean_utilization);

// Both are indexed by Priority.
using Priorities = std::bitset<3>;
using AdmitByPriority = std::array<double, 3>;

// Each priority present in a region gets an equal band of `admit`, and the lowest empties first.
AdmitByPriority admit_by_priority(double admit, Priorities present);

}  // namespace gslb
