#pragma once

#include <deque>
#include <vector>

#include "tools/ttl/simulation/scenario.h"
#include "tools/ttl/simulation/site.h"

namespace gslb::ttl {

// How many times the innermost tier is tried before the outermost gives up.
double attempts_per_request(const RetrySettings& retries);

// The callers' own breaker, which fails requests without sending them.
class Circuit {
 public:
  // The share of attempts that it lets through.
  [[nodiscard]] double passes(Time now) const;
  void observe(const CircuitSettings& settings, double sent, double failed, Time now);

 private:
  bool on_trial_ = false;
  Time open_until_;
  Time window_start_;
  double sent_ = 0;
  double failed_ = 0;
};

// Those who call one service in one region. They retry at the same address, as it is still the one
// in their cache. All quantities are in requests a second.
class Callers {
 public:
  Callers(const RetrySettings& settings, Duration step) : settings_(settings), step_(step) {}

  // Each step is one call of send(), which returns the attempts made, and then one of settle(),
  // which returns the requests given up for good.
  double send(double new_requests, Time now);
  double settle(Fate fate, Time now);

 private:
  // The requests that have failed equally often.
  struct Cohort {
    double due = 0;
    std::deque<double> changes;  // To `due`, in each step to come.
    double sending = 0;
  };

  void retry(size_t failures, double requests, Duration failed_after);
  [[nodiscard]] Duration backoff_after(size_t failures) const;

  const RetrySettings& settings_;
  Duration step_;
  std::vector<Cohort> cohorts_{1};  // By the number of failures.
  Circuit circuit_;
  double sent_ = 0;
  double withheld_ = 0;
};

}  // namespace gslb::ttl
