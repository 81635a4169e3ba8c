#pragma once

#include "base/result.h"
#include "tools/ttl/simulation/scenario.h"

namespace gslb::ttl {

inline constexpr int64_t kMostCaches = 2'000'000;

// Refuses a scenario that would take more than some minutes or about a gigabyte.
Status check_workload(const Scenario& scenario);

}  // namespace gslb::ttl
