#include "server/steering/region_load.h"

#include <algorithm>
#include <cmath>

namespace gslb::steering {
namespace {

constexpr double kSmoothingInTtls = 0.4;
constexpr double kUsualInTtls = 4;
// Several times a feed's usual noise.
constexpr double kStepUp = 1.15;
// A queue would by then hold seconds of work, and probes would time out in it.
constexpr double kSturdyAbove = 1.1;
constexpr Duration kSturdyAfter = 20s;

}  // namespace

void Gauge::observe(const LoadReading& reading, bool shedding) {
  const double ttls = to_seconds(reading.elapsed) / to_seconds(reading.ttl);
  step_shows_for = std::max(step_shows_for - reading.elapsed, Duration{});
  if (reading.utilization > kStepUp * latest) step_shows_for = 2 * reading.elapsed;
  latest = reading.utilization;
  smoothed = std::lerp(latest, smoothed, std::exp(-ttls / kSmoothingInTtls));
  usual = std::lerp(latest, usual, std::exp(-ttls / kUsualInTtls));
  peak = std::max(smoothed, shedding ? peak : 0);
  overloaded = smoothed > (overloaded ? kFull : 1);
  overloaded_for = overloaded ? overloaded_for + reading.elapsed : Duration{};
  sturdy |= latest > kSturdyAbove && overloaded_for > kSturdyAfter;
}

bool RegionLoad::takes_everyone() const {
  constexpr double kAsGoodAsAll = 0.999;
  return !swamping && std::ranges::all_of(kClientKinds, [&](ClientKind kind) {
    return admission_of(kind).admit >= 1 && admission_of(kind).cached >= kAsGoodAsAll &&
           (!balance || balance->welcomes[kind].share >= 1);
  });
}

}  // namespace gslb::steering
