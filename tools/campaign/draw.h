#pragma once

#include <cstdint>

#include "tools/ttl/simulation/scenario.h"

namespace gslb::ttl {

// The controller is tuned on seeds well below this, and its figures are from here on.
inline constexpr uint64_t kFirstReportedSeed = 20'000'000;

// Regions, services, clients and troubles, all drawn from the seed. Its title names the troubles.
Scenario draw_topology(uint64_t seed);

}  // namespace gslb::ttl
