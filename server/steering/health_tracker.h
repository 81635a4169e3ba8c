#pragma once

#include <unordered_map>
#include <vector>

#include "server/steering/carryover.h"
#include "server/steering/notice.h"

namespace gslb::steering {

// Keeps the Health of the pools in use, from probe results and the votes of a fleet.
class HealthTracker {
 public:
  explicit HealthTracker(uint64_t seed) : monitor_(seed) {}

  // One change of the model is a call of the first, any of the next two, and one of the last. A
  // pool must not be urgent when it is given to these.
  void set_model(std::shared_ptr<const model::Model> model, const EngineMemory& memory);
  void track(const model::Pool& pool, const PreviousState& previous, Time now);
  void untrack(model::PoolId pool);
  void drop_unused_targets();

  // These return the pools whose routes may have changed.
  std::span<const model::PoolId> record(const probes::ProbeResult& result, Time now,
                                        Notices& notices);
  std::span<const model::PoolId> count_votes(TargetId id, const Tally& others, Time now,
                                             Notices& notices);
  std::vector<model::PoolId> judge_all(Time now, Notices& notices);

  // Returns whether that is news.
  bool set_ejected(geo::RegionId region, bool ejected, Time now);
  // What the rest of a fleet saw of a region before this node started.
  void learn(geo::RegionId region, RegionMoves moves);
  // Returns whether that is news.
  bool set_all_down(const model::Pool& pool, Family family, bool all_down, Time now);
  // While some of a pool's clients have nowhere to go, its targets are retried sooner.
  void set_urgent(model::PoolId pool, bool urgent, Time now);

  [[nodiscard]] const Health& health() const { return health_; }
  [[nodiscard]] const probes::HealthMonitor& monitor() const { return monitor_; }
  std::vector<probes::ProbeOrder> take_due(Time now) { return monitor_.take_due(now); }
  void note_started(std::span<const probes::ProbeOrder> orders, Time now) {
    monitor_.note_started(orders, now);
  }
  void excuse_delay(Time now) { monitor_.excuse_delay(now); }

 private:
  // What only the tracker needs to know of a target.
  struct Users {
    std::vector<model::PoolId> pools;  // Sorted.
    int urgent = 0;                    // How many of their members are in urgent pools.
    geo::RegionId region = 0;
  };

  TargetId add_target(const probes::CheckDefinition& definition, const HealthRecord& record,
                      Time now);
  void set_members(model::PoolId pool, PoolHealth next);
  // Returns whether its condition has changed.
  bool judge(TargetId id, Time now, Notices& notices);
  void announce(TargetId id, Notice::Kind kind, const std::string& news, Notices& notices) const;

  std::shared_ptr<const model::Model> model_;
  Health health_;
  probes::HealthMonitor monitor_;
  std::unordered_map<probes::CheckId, TargetId> by_check_;
  std::vector<Users> users_;  // By TargetId.
  std::vector<TargetId> vacant_;
  std::vector<TargetId> maybe_unused_;
};

}  // namespace gslb::steering
