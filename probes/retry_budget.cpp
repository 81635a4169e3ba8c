#include "probes/retry_budget.h"

#include <algorithm>

namespace gslb {

void RetryBudget::resize(std::span<const ProbeTiming> checks) {
  double probes_per_second = 0;
  reserve_ = 0;
  for (const ProbeTiming& timing : checks) {
    probes_per_second += 1 / to_seconds(timing.interval);
    reserve_ += timing.fall - 1;
  }
  per_second_ = std::max(kShare * probes_per_second, kLeastPerSecond);
}

bool RetryBudget::try_spend(Purpose purpose, Time now) {
  spent_ = std::max(0.0, spent_ - per_second_ * to_seconds(now - refilled_at_));
  refilled_at_ = now;
  const double reserve = purpose == Purpose::kConfirmFailure ? reserve_ : 0;
  if (spent_ + 1 > per_second_ * kBurstSeconds + reserve) return false;
  ++spent_;
  return true;
}

}  // namespace gslb
