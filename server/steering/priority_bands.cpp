#include "server/steering/priority_bands.h"

#include <algorithm>

namespace gslb::steering {
namespace {

// A move of this much, relative to what caches hold, counts as much as the assumption it tests.
constexpr double kTellingMove = 0.1;
constexpr double kLeastLeverage = 0.1;
// A band that is being cut is emptied from here.
constexpr double kNearlyEmpty = 0.02;

}  // namespace

Admission PriorityBands::adjust(Admission admission, Priorities present, LoadReading reading) {
  if (present.count() <= 1) return steering::adjust(admission, reading);

  AdmitByPriority admit = admit_by_priority(admission.admit, present);
  if (present != present_) {
    present_ = present;
    push_.reset();
    std::ranges::transform(admit, cached_.begin(), [&](double share) {
      return std::min(1.0, share * admission.cached / admission.admit);
    });
  }
  const bool shedding = reading.utilization > reading.target;
  const size_t moved = next_to_move(admit, shedding);
  const Admission before{admit[moved], cached_[moved]};
  for (size_t priority = 0; priority < admit.size(); ++priority) {
    cached_[priority] = refresh_caches({admit[priority], cached_[priority]}, reading);
  }

  if (!push_ || push_->priority != moved || push_->shedding != shedding) {
    push_ = {moved, shedding, cached_[moved], reading.utilization};
  }
  const bool is_highest = (present >> (moved + 1)).none();
  if (!is_highest) reading.leverage = leverage(cached_[moved], reading.utilization);
  admit[moved] = steering::adjust(before, reading).admit;
  if (!is_highest && admit[moved] <= kNearlyEmpty) admit[moved] = shedding ? 0 : kNearlyEmpty;
  return {mean(admit), mean(cached_)};
}

size_t PriorityBands::next_to_move(const AdmitByPriority& admit, bool shedding) const {
  size_t found = 0;
  for (size_t rank = 0; rank < admit.size(); ++rank) {
    const size_t priority = shedding ? rank : admit.size() - 1 - rank;
    if (!present_[priority]) continue;
    found = priority;
    if (shedding ? admit[priority] > kRoundingOfBands : admit[priority] < 1 - kRoundingOfBands)
      break;
  }
  return found;
}

// The slope of utilization against the cached share since the push began, both relative to their
// present values, by least squares with one more point that says it is 1.
double PriorityBands::leverage(double cached, double utilization) const {
  const double moved = (cached - push_->cached) / std::max(cached, kNearlyEmpty);
  const double followed =
      (utilization - push_->utilization) / std::max(utilization, kLeastUtilization);
  constexpr double kAssumed = kTellingMove * kTellingMove;
  return std::clamp((moved * followed + kAssumed) / (moved * moved + kAssumed), kLeastLeverage,
                    1.0);
}

double PriorityBands::mean(const AdmitByPriority& shares) const {
  double sum = 0;
  for (size_t priority = 0; priority < shares.size(); ++priority) {
    if (present_[priority]) sum += shares[priority];
  }
  return sum / band_count(present_);
}

}  // namespace gslb::steering
