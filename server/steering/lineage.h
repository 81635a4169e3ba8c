#pragma once

#include <optional>
#include <vector>

#include "server/steering/health.h"
#include "server/steering/memory.h"

namespace gslb {

// Where a pool may find the past of its endpoints.
struct Ancestry {
  const Model& model;
  const Health& health;
  const Pool* pool;            // Of that model: what its services had before, if anything.
  const EngineMemory& memory;  // Of the process before.
};

// What a new target starts with.
struct TargetHistory {
  std::optional<Breaker> breaker;
  HealthRecord record;
};

// Carries state over a change to a pool, or over a restart. An endpoint succeeds the one of its
// region and name or, failing that, one that has gone from its region: to its clients, a new name
// or address is neither a loss nor an arrival.
class Lineage {
 public:
  // All must outlive it.
  Lineage(const Model& model, const Pool& pool, const Ancestry& ancestry);

  [[nodiscard]] TargetHistory of(const Member& member, CheckId check) const;
  // Without its members.
  [[nodiscard]] PoolHealth of_pool(Time now) const;

 private:
  [[nodiscard]] TargetHistory from_predecessor(const Member& member) const;
  [[nodiscard]] TargetHistory from_memory(const Member& member, CheckId check) const;
  [[nodiscard]] PoolHealth pool_from_memory() const;

  const Model& model_;
  const Pool& pool_;
  const Ancestry& ancestry_;
  std::vector<std::optional<EndpointId>> predecessors_;  // By EndpointId, if there is an old pool.
};

}  // namespace gslb
