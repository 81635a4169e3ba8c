#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "probes/breaker.h"
#include "probes/reports.h"

namespace gslb {

struct CheckDefinition {
  CheckId id;
  std::shared_ptr<const Check> check;
  // The history of a check that is new here: from the one it replaces, or from before a restart.
  // An inherited "up" is not trusted: if the first probe fails, the breaker opens at once.
  std::optional<Breaker> inherited;
};

struct CheckStatus {
  Breaker breaker;
  std::string cause;                // Of the latest failure; empty once it is up and passing.
  std::optional<Time> last_result;  // Of the latest probe that passed or failed.
  Duration latency{};
};

// Decides when each check is probed, and keeps its breaker. Pure: the caller runs the probes.
class HealthMonitor {
 public:
  explicit HealthMonitor(uint64_t seed);

  // Makes these the checks. Those already known keep their state; new ones are due at once.
  void reconcile(const std::vector<CheckDefinition>& checks, Time now);

  // The probes to start now. None is ordered again before its result has been recorded.
  std::vector<ProbeOrder> take_due(Time now);
  [[nodiscard]] Time next_deadline() const;

  // Results of checks that have been removed are ignored.
  void record(const ProbeResult& result, Time now);

  // An urgent check's cooldown does not grow, since a whole service is waiting for it.
  void set_urgent(CheckId id, bool urgent, Time now);

  // Null for a check that it does not know. Valid until the next reconcile().
  [[nodiscard]] const CheckStatus* status(CheckId id) const;
  // Whether every check has passed or failed at least once.
  [[nodiscard]] bool all_probed() const;
  // How far probing is behind its schedule: zero unless it was given more than can be probed.
  [[nodiscard]] Duration lag(Time now) const;
};

}  // namespace gslb
