#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "server/query/catalog.h"
#include "server/steering/engine.h"

namespace gslb {

// What a server believes at one moment. It is a copy, so any thread may study it at leisure.
struct Situation {
  // `engine` must be running the catalog's plan.
  static Situation observe(std::shared_ptr<const Catalog> catalog, const Engine& engine, Time now);
  // With every endpoint healthy, and neither drains nor load.
  static Situation at_rest(std::shared_ptr<const Catalog> catalog, Time now);

  [[nodiscard]] const Plan& plan() const { return *snapshot.catalog->plan; }
  [[nodiscard]] const Atlas& atlas() const { return *snapshot.catalog->atlas; }
  // The table that there would be with these drains, at full effect, in place of the present ones.
  [[nodiscard]] std::shared_ptr<const SteeringTable> table_with(std::vector<Drain> drains) const;

  Snapshot snapshot;
  EngineMemory memory;
  std::unordered_map<std::string, std::string> probe_failures;  // By member_key().
  std::unordered_map<std::string, Tally> votes;  // The same, for those that other nodes vote on.
  std::vector<std::string> fleet_warnings;
  Time now;
  bool presumed_healthy = false;  // It comes from a configuration, and not from a server.
  // The answers that have named an endpoint, by which a region's load is divided among its
  // services. Without it they count alike.
  std::function<uint64_t(ServiceId, EndpointId)> answers_given;
};

}  // namespace gslb
