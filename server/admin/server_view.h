#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/admin/reload_report.h"
#include "server/admin/trends.h"
#include "server/fleet/view.h"
#include "server/net/traffic.h"
#include "server/query/catalog.h"
#include "server/steering/engine.h"

namespace gslb {

struct CheckView {
  Member member;
  CheckStatus status;
  Condition condition;  // What answers go by.
  Tally votes;

  [[nodiscard]] bool outvoted() const {
    return condition == Condition::kDown ? status.breaker.up() : status.breaker.down();
  }
};

struct RefusalCounts {
  uint64_t unauthorized = 0;
  uint64_t busy = 0;
};

// All that the status and the metrics show. It is a copy, so they are written off the control loop.
struct ServerView {
  // Fills in what the engine knows, which must be running the catalog's plan.
  static ServerView observe(std::shared_ptr<const Catalog> catalog, const Engine& engine, Time now);

  [[nodiscard]] const Plan& plan() const { return *catalog->plan; }
  // Of a region with a feed: as it has floated, or else as configured.
  [[nodiscard]] double target(RegionId id) const;

  Time now;
  std::shared_ptr<const Catalog> catalog;
  std::shared_ptr<const SteeringTable> table;
  std::vector<std::vector<CheckView>> checks;  // By ServiceId, in the order of the endpoints.
  std::vector<RegionLoad> loads;               // By RegionId.
  std::vector<Drain> drains;                   // Without those that have expired.
  Duration probe_lag{};

  Time started_at;
  bool ready = false;
  TrafficCounts traffic;
  AnswerCounts answers;  // Of the same plan.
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
