#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/admin/reload_report.h"
#include "server/admin/trends.h"
#include "server/fleet/view.h"
#include "server/net/answer_counts.h"
#include "server/net/traffic.h"
#include "server/steering/state.h"

namespace gslb {

struct RefusalCounts {
  uint64_t unauthorized = 0;
  uint64_t busy = 0;
};

// All that the status and the metrics show. It is a copy, so they are written off the control loop.
struct ServerView : SteeringState {
  explicit ServerView(SteeringState state) : SteeringState(std::move(state)) {}

  // Of a region with a feed: as it has floated, or else as configured.
  [[nodiscard]] double target(RegionId id) const;

  Time started_at;
  bool ready = false;
  TrafficCounts traffic;
  std::shared_ptr<const AnswerCounts> answers;  // Of the same model. They go on counting.
  Time signatures_expire = kNever;
  Trends trends;
  ReloadRecord reloads;
  std::vector<std::string> restart_required;
  Status store;
  RefusalCounts refusals;
  std::optional<FleetView> fleet;
};

std::vector<Drain> unexpired(std::vector<Drain> drains, Time now);

}  // namespace gslb
