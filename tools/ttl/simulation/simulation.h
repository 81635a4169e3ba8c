#pragma once

#include "tools/ttl/simulation/outcome.h"
#include "tools/ttl/simulation/scenario.h"

namespace gslb::ttl {

// Runs the server's own Engine against the scenario's caches and regions, on a virtual clock. The
// same scenario always has the same outcome.
Outcome simulate(const Scenario& scenario);

}  // namespace gslb::ttl
