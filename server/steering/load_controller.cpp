#include "server/steering/load_controller.h"

#include <algorithm>
#include <cmath>

namespace gslb::steering {
namespace {

constexpr double kCacheLagInTtls = 0.75;
constexpr double kMaxGain = 0.7;
constexpr double kHardestCut = 0.25;
constexpr double kFastestGrowth = 2;
// At full gain, this calls for a cut of a quarter at once.
constexpr double kHardOverload = 1.5;

// The factor by which the region's load should change.
double correction(const LoadReading& reading) {
  const double headroom = reading.target / std::max(reading.utilization, kLeastUtilization);
  return std::pow(std::clamp(headroom, kHardestCut, kFastestGrowth),
                  gain(reading) * reading.share_of_gain);
}

}  // namespace

Duration answer_time(const LoadReading& reading) {
  return reading.ttl + 2 * reading.elapsed + reading.delay;
}

double refreshed_share(const LoadReading& reading) {
  const double lag = kCacheLagInTtls * to_seconds(reading.ttl);
  return 1 - std::exp(-to_seconds(reading.elapsed) / lag);
}

double gain(const LoadReading& reading) {
  const double dead_time = to_seconds(std::max<Duration>(reading.elapsed + reading.delay, 1ms));
  return std::min(kMaxGain, to_seconds(reading.ttl) / (3 * dead_time));
}

double refresh_caches(Admission admission, const LoadReading& reading) {
  return std::lerp(admission.cached, std::min(admission.admit, reading.ceiling),
                   refreshed_share(reading));
}

Admission adjust(Admission admission, const LoadReading& reading) {
  admission.cached = refresh_caches(admission, reading);
  // Correcting what caches hold, not what we last said, avoids repeating a correction in flight.
  const double wanted = admission.cached * (1 + (correction(reading) - 1) / reading.leverage);

  // A region that is filling up need refuse nobody if all its clients will fit.
  if (admission.admit >= 1 && reading.utilization < admission.cached * reading.target) {
    return admission;
  }
  // While slow start is the tighter limit it governs alone, so it ends even if the feed stops.
  admission.admit = wanted >= reading.ceiling ? 1 : std::max(wanted, kLeastAdmit);
  return admission;
}

bool sheds_hard(const LoadReading& reading) {
  return reading.utilization > kHardOverload * reading.target;
}

AdmitByPriority admit_by_priority(double admit, Priorities present) {
  AdmitByPriority shares{1, 1, 1};
  double left = admit * static_cast<double>(present.count());
  for (size_t priority = shares.size(); priority-- > 0;) {
    if (present[priority]) shares[priority] = std::clamp(left--, 0.0, 1.0);
  }
  return shares;
}

}  // namespace gslb::steering
