#include "server/steering/damper.h"

#include <algorithm>
#include <cmath>

namespace gslb::steering {
namespace {

// Over three times a feed's usual noise, and twice the undershoot of a healthy loop.
constexpr double kExcursion = 0.1;
constexpr int kSwingInTtls = 3;
constexpr double kCutPerSwing = 0.5;
constexpr double kLeastShareOfGain = 0.3;
constexpr double kRecoveryInTtls = 20;

Damper::Side side_of(const LoadReading& reading, Admission admission) {
  if (reading.utilization > (1 + kExcursion) * reading.target) return Damper::Side::kHot;
  // A region that turns nobody away is cool through no doing of ours.
  const bool overshot =
      reading.utilization < (1 - kExcursion) * reading.target && admission.admit < 1;
  return overshot ? Damper::Side::kCold : Damper::Side::kNeither;
}

}  // namespace

void Damper::observe(const LoadReading& reading, Admission admission) {
  const double ttls = to_seconds(reading.elapsed) / to_seconds(reading.ttl);
  share_of_gain = std::lerp(1.0, share_of_gain, std::exp(-ttls / kRecoveryInTtls));
  since_excursion += reading.elapsed;
  if (since_excursion > kSwingInTtls * reading.ttl) side = Side::kNeither;

  const Side now = side_of(reading, admission);
  if (now == Side::kNeither) return;
  if (side != Side::kNeither && side != now) {
    share_of_gain = std::max(kLeastShareOfGain, share_of_gain * kCutPerSwing);
  }
  side = now;
  since_excursion = {};
}

}  // namespace gslb::steering
