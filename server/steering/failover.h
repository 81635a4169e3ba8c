#pragma once

#include <optional>
#include <vector>

#include "server/steering/state.h"

namespace gslb::steering {

// Whether it, or a pool within it, is exclusive.
bool has_exclusive_level(const model::Pool& pool);

// One of the endpoints of a failover service, as things stand. It is judged apart in each family
// and for each group of confined clients, and together with any pool that is held as a whole.
struct FailoverChoice {
  bool is_lost = false;        // For some it is out, and one after it has its clients.
  bool is_passed_over = true;  // For all, one before it is up and not held.
  bool is_last_resort = true;  // For all the rest it serves, and the others are held or out.
  // Of the last of its probes to come up. Nothing unless it is up, and not lost.
  std::optional<Time> up_since;
};

// By EndpointId.
std::vector<FailoverChoice> survey_failover(const State& state, const model::Service& service);

// The last time at which anything of the pool's went down.
Time last_loss_in(const State& state, const model::Pool& pool);

}  // namespace gslb::steering
