#pragma once

#include <optional>
#include <string>

#include "base/diagnostics.h"
#include "tools/ttl/simulation/scenario.h"

namespace gslb::ttl {

// Reads the configuration too: `config` if it is given, else the one that the scenario names.
// Nothing if either has errors.
std::optional<Scenario> read_scenario(const std::string& path, Diagnostics& diagnostics,
                                      const std::optional<std::string>& config = std::nullopt);

}  // namespace gslb::ttl
