#pragma once

#include <cstdint>

#include "base/time.h"
#include "probes/reports.h"
#include "probes/settings.h"

namespace gslb::probes {

// A token bucket for the probes of one region that start sooner than their interval. It fills at a
// tenth of the region's probe rate, and keeps back enough to confirm the failure of every check.
class RetryBudget {
 public:
  static constexpr double kShare = 0.1;
  static constexpr double kLeastPerSecond = 2;
  static constexpr double kBurstSeconds = 10;

  // These fit it to the region's checks. What has been spent stays spent.
  void add(const ProbeTiming& check);
  void remove(const ProbeTiming& check);
  [[nodiscard]] bool has_checks() const { return probes_per_year_ > 0; }

  // Only the confirmation of a failure may use the reserve.
  bool try_spend(ProbePurpose purpose, Time now);
  void refund();

 private:
  int64_t probes_per_year_ = 0;  // A whole number, so that removing a check undoes adding it.
  int64_t reserve_ = 0;
  double spent_ = 0;
  Time refilled_at_;
};

}  // namespace gslb::probes
