#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/steering/hold_votes.h"
#include "server/steering/state.h"

// Held failover. An endpoint that is down while one after it has its clients gets a hold, which is
// stored and shared as a drain is. These say which holds there should be; the daemon commits that.
namespace gslb::steering {

inline bool holds_failovers(const model::Pool& pool) { return pool.failback > Duration(); }

// The same on every node.
std::string subject_of(const Drain& hold);

struct HoldProgress {
  std::optional<Time> up_since;  // Of its endpoint, if that is up.
  std::optional<Time> ends_at;   // If it stays up, and `failback` is a time.
};

// Nothing if the configuration has no use for the hold.
std::optional<HoldProgress> progress_of(const Drain& hold, const State& state);

struct HoldPlan {
  struct Release {
    Drain hold;
    std::string why;  // A clause.
  };

  [[nodiscard]] bool empty() const {
    return made.empty() && shared.empty() && released.empty() && repeated.empty();
  }

  std::vector<Drain> made;    // Without their ids.
  std::vector<Drain> shared;  // Local ones that the fleet should have in their place.
  std::vector<Release> released;
  std::vector<Drain> repeated;  // Another stands for each of these.
  // In place of some of those, whose endpoints have new names or hosts. They need new ids.
  std::vector<Drain> carried;
};

// Whether the endpoint of a hold, which the model lacks, may come back with no change to the
// configuration.
using MayReturn = std::function<bool(const Drain& hold)>;

// `services` are those that holds_failovers(). `votes` is null outside a fleet.
HoldPlan plan_holds(const State& state, std::span<const model::ServiceId> services,
                    const HoldVotes* votes, const MayReturn& may_return = nullptr);

}  // namespace gslb::steering
