#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "probes/health/health_monitor.h"

namespace gslb {

struct TrialPlan {
  std::vector<probes::CheckDefinition> checks;
  probes::CheckId first_healthy =
      0;             // Checks with lower ids are broken on purpose, and not measured.
  Duration warm_up;  // Until the first round is over, and its lag forgotten.
  Duration length;
  size_t concurrency = 0;
  std::function<void()> after_warm_up;
};

struct TrialOutcome {
  // Of the healthy checks, after the warm-up.
  std::vector<Duration> lateness;  // From when a probe was due to when it started; sorted.
  size_t failed = 0;
  size_t inconclusive = 0;
  // Of all checks.
  size_t probes = 0;
  size_t down = 0;
  std::optional<Duration> last_went_down;  // From the end of the warm-up.
  size_t batches = 0;
  Duration prober_cpu{};
  Duration worst_lag{};
};

// Runs a health monitor and a prober in real time, wired as the daemon wires them.
TrialOutcome run_trial(const TrialPlan& plan);

}  // namespace gslb
