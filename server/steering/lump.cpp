#include "server/steering/lump.h"

#include <algorithm>
#include <utility>

namespace gslb::steering {
namespace {

// A step is a fall by this share of the load, beyond so many times what recent cuts could explain.
constexpr double kLeastStep = 0.12;
constexpr double kUnexplained = 1.2;
constexpr int kAwayInTtls = 20;
constexpr int kKeptInTtls = 100;

}  // namespace

void LumpWatch::observe(double admit, const LoadReading& reading, Landing landing,
                        Priorities priorities) {
  remember(admit, reading);
  age(admit, reading);

  const double before = std::exchange(utilization_, reading.utilization);
  const double from = std::min(admit, std::ranges::min(admits_));
  const double to = std::max(admit, std::ranges::max(admits_));
  // Any one priority may be all of the load.
  const double cut = std::min(std::max(1 - from / to, (to - from) * band_count(priorities)), 1.0);
  const double fall = before - reading.utilization;
  if (from < to && fall > before * (kLeastStep + kUnexplained * cut)) {
    suspect_ = {from, to, fall, false, 2 * (reading.elapsed + reading.delay)};
  }
  if (suspect_.known() && landing != Landing::kNone) settle(landing, reading);
}

void LumpWatch::remember(double admit, const LoadReading& reading) {
  if (admits_.front() == 0) admits_.fill(admit);
  since_sample_ += reading.elapsed;
  if (since_sample_ * (std::ssize(admits_) - 1) < answer_time(reading)) return;
  since_sample_ = {};
  std::shift_right(admits_.begin(), admits_.end(), 1);
  admits_.front() = admit;
}

void LumpWatch::age(double admit, const LoadReading& reading) {
  suspect_.left -= reading.elapsed;
  if (suspect_.left < 0s) suspect_ = {};
  // One that is kept is not forgotten while a cut could reach it.
  if (lump.away || admit >= 1) lump.left -= reading.elapsed;
  const bool fits_again = lump.away && reading.utilization + lump.size < reading.target;
  if (lump.left < 0s || fits_again) lump = {};
}

void LumpWatch::settle(Landing landing, const LoadReading& reading) {
  Lump found = std::exchange(suspect_, {});
  found.away = landing == Landing::kFits;
  found.left = (found.away ? kAwayInTtls : kKeptInTtls) * reading.ttl;
  if (lump.kept()) {
    if (found.away) return;
    found.from = std::min(found.from, lump.from);
    found.to = std::max(found.to, lump.to);
  }
  lump = found;
}

}  // namespace gslb::steering
