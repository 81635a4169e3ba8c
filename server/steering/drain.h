#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/time.h"
#include "server/steering/plan.h"
#include "server/steering/ramp.h"

namespace gslb {

// An operator's order to move traffic off a region. It goes by names, so it outlasts a reload.
struct Drain {
  std::string id;
  std::string region;
  std::string service;   // Empty: every service.
  std::string endpoint;  // Empty: every endpoint that the service has in the region.
  double percent = 100;
  Time starts_at;
  Duration ramp{};
  std::optional<Time> ends_at;
  std::string reason;
  std::string actor;
  Time created_at;
  bool local = false;  // In a fleet: for this node alone.

  [[nodiscard]] bool expired(Time now) const { return ends_at && now >= *ends_at; }
  [[nodiscard]] bool covers(const Plan& plan, const Service& steered, const Endpoint& target) const;

  bool operator==(const Drain&) const = default;
};

// A drain must not wait for a clock that has been set back, or that is behind the one that made it.
void undo_clock_step(std::vector<Drain>& drains, Time now);

// What all the drains together do to one endpoint, from now until `next_change`.
struct DrainEffect {
  bool drained = false;
  bool imminent = false;    // A drain starts before an answer given now would expire.
  std::vector<Ramp> ramps;  // The least of them is the share of clients that it keeps.
  Time next_change = kNever;
};

DrainEffect drain_effect(std::span<const Drain> drains, const Plan& plan, const Service& service,
                         const Endpoint& endpoint, Time now);

}  // namespace gslb
