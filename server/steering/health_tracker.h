#pragma once

#include <unordered_map>
#include <vector>

#include "server/steering/lineage.h"
#include "server/steering/notice.h"

namespace gslb {

// Keeps the Health of the pools in use, from probe results and the votes of a fleet.
class HealthTracker {
 public:
  explicit HealthTracker(uint64_t seed) : monitor_(seed) {}

  // One change of the model is a call of the first, any of the next two, and one of the last. A
  // pool must not be urgent when it is given to these.
  void set_model(std::shared_ptr<const Model> model, const EngineMemory& memory);
  void track(const Pool& pool, const Ancestry& ancestry, Time now);
  void untrack(PoolId pool);
  void drop_unused_targets();

  // These return the pools whose routes may have changed.
  std::span<const PoolId> record(const ProbeResult& result, Time now, Notices& notices);
  std::span<const PoolId> count_votes(TargetId id, const Tally& others, Time now, Notices& notices);
  std::vector<PoolId> judge_all(Time now, Notices& notices);

  // Returns whether that is news.
  bool set_ejected(RegionId region, bool ejected, Time now);
  // What the rest of a fleet saw of a region before this node started.
  void learn(RegionId region, RegionMoves moves);
  void set_all_down(const Pool& pool, Family family, bool all_down, Time now);
  // While some of a pool's clients have nowhere to go, its targets are retried sooner.
  void set_urgent(PoolId pool, bool urgent, Time now);

  [[nodiscard]] const Health& health() const { return health_; }
  [[nodiscard]] const HealthMonitor& monitor() const { return monitor_; }
  std::vector<ProbeOrder> take_due(Time now) { return monitor_.take_due(now); }

 private:
  // What only the tracker needs to know of a target.
  struct Users {
    std::vector<PoolId> pools;  // Sorted.
    int urgent = 0;             // How many of their members are in urgent pools.
    RegionId region = 0;
  };

  TargetId add_target(CheckDefinition definition, const HealthRecord& record, Time now);
  void set_members(PoolId pool, PoolHealth next);
  // Returns whether its condition has changed.
  bool judge(TargetId id, Time now, Notices& notices);
  void announce(TargetId id, Notice::Kind kind, const std::string& news, Notices& notices) const;

  std::shared_ptr<const Model> model_;
  Health health_;
  HealthMonitor monitor_;
  std::unordered_map<CheckId, TargetId> by_check_;
  std::vector<Users> users_;  // By TargetId.
  std::vector<TargetId> vacant_;
  std::vector<TargetId> maybe_unused_;
};

}  // namespace gslb
