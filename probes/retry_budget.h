#pragma once

#include <span>

#include "base/time.h"
#include "probes/settings.h"

namespace gslb {

// A token bucket for the probes of one region that start sooner than their interval. It fills at a
// tenth of the region's probe rate, and keeps back enough to confirm the failure of every check.
class RetryBudget {
 public:
  static constexpr double kShare = 0.1;
  static constexpr double kLeastPerSecond = 2;
  static constexpr double kBurstSeconds = 10;

  enum class Purpose { kConfirmFailure, kTryRecovery };

  // Fits it to the region's checks. What has been spent stays spent.
  void resize(std::span<const ProbeTiming> checks);

  // Only the confirmation of a failure may use the reserve.
  bool try_spend(Purpose purpose, Time now);

 private:
  double per_second_ = kLeastPerSecond;
  double reserve_ = 0;
  double spent_ = 0;
  Time refilled_at_;
};

}  // namespace gslb
