#include "probes/health/retry_budget.h"

#include <algorithm>

namespace gslb::probes {
namespace {

constexpr Duration kYear = std::chrono::years(1);

}  // namespace

void RetryBudget::add(const ProbeTiming& check) {
  probes_per_year_ += kYear / check.interval;
  reserve_ += check.fall - 1;
}

void RetryBudget::remove(const ProbeTiming& check) {
  probes_per_year_ -= kYear / check.interval;
  reserve_ -= check.fall - 1;
}

bool RetryBudget::try_spend(ProbePurpose purpose, Time now) {
  const double per_second =
      std::max(kShare * probes_per_year_ / to_seconds(kYear), kLeastPerSecond);
  spent_ = std::max(0.0, spent_ - per_second * to_seconds(now - refilled_at_));
  refilled_at_ = now;
  const int64_t reserve = purpose == ProbePurpose::kConfirmFailure ? reserve_ : 0;
  if (spent_ + 1 > per_second * kBurstSeconds + reserve) return false;
  ++spent_;
  return true;
}

void RetryBudget::refund() { spent_ = std::max(0.0, spent_ - 1); }

}  // namespace gslb::probes
