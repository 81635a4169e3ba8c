#pragma once

#include <array>
#include <bitset>

#include "base/time.h"

// The control law: a logarithmic PI controller without windup. docs/steering.md explains it.
namespace gslb::steering {

inline constexpr double kLeastAdmit = 0.001;
// As near to capacity as a region can be held, through the noise of its feed and its clients.
inline constexpr double kFull = 0.95;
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

// How long a change takes to reach every cache and show in a report.
Duration answer_time(const LoadReading& reading);
// The share of caches that have asked again since the report before.
double refreshed_share(const LoadReading& reading);
// The part of an error that one correction takes on: less when the feed is slow for the TTL.
double gain(const LoadReading& reading);

// What Admission::cached has become by the time of the reading.
double refresh_caches(Admission admission, const LoadReading& reading);

Admission adjust(Admission admission, const LoadReading& reading);

// Whether the overflow is too much for the next nearest region alone.
bool sheds_hard(const LoadReading& reading);

// Both are indexed by Priority.
using Priorities = std::bitset<3>;
using AdmitByPriority = std::array<double, 3>;

inline double band_count(Priorities present) {
  return present.none() ? 1 : static_cast<double>(present.count());
}

// Each priority present in a region gets an equal band of `admit`, and the lowest empties first.
AdmitByPriority admit_by_priority(double admit, Priorities present);

}  // namespace gslb::steering
