#include "server/steering/load_controller.h"

#include <algorithm>
#include <cmath>

namespace gslb {
namespace {

constexpr double kCacheLagInTtls = 0.75;
constexpr double kMaxGain = 0.7;
constexpr double kLeastUtilization = 0.01;
constexpr double kLeastAdmit = 0.02;
constexpr double kHardestCut = 0.25;
constexpr double kFastestGrowth = 2;
constexpr double kMarginOverMean = 1.03;

}  // namespace

Admission adjust(Admission admission, const LoadReading& reading) {
  const double ttl = to_seconds(reading.ttl);
  const double refreshed = 1 - std::exp(-to_seconds(reading.elapsed) / (kCacheLagInTtls * ttl));
  admission.cached += refreshed * (std::min(admission.admit, reading.ceiling) - admission.cached);

  // Correcting what caches hold, not what we last said, avoids repeating a correction in flight.
  const double dead_time = to_seconds(std::max<Duration>(reading.elapsed + reading.delay, 1ms));
  const double gain = std::min(kMaxGain, ttl / (3 * dead_time));
  const double headroom = reading.target / std::max(reading.utilization, kLeastUtilization);
  const double wanted =
      admission.cached * std::pow(std::clamp(headroom, kHardestCut, kFastestGrowth), gain);

  // While slow start is the tighter limit it governs alone, so it ends even if the feed stops.
  admission.admit = wanted >= reading.ceiling ? 1 : std::max(wanted, kLeastAdmit);
  return admission;
}

double floating_target(double configured, double mean_utilization) {
  return std::max(configured, kMarginOverMean * mean_utilization);
}

AdmitByPriority admit_by_priority(double admit, Priorities present) {
  AdmitByPriority shares{1, 1, 1};
  double left = admit * static_cast<double>(present.count());
  for (size_t priority = shares.size(); priority-- > 0;) {
    if (present[priority]) shares[priority] = std::clamp(left--, 0.0, 1.0);
  }
  return shares;
}

}  // namespace gslb
