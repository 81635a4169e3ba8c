#pragma once

#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>

#include "server/insight/server_state.h"

namespace gslb::insight {

// Where these regions' traffic would go, and how full that would leave the others. Fails for an
// unknown region. With a city database it takes some tenths of a second.
Result<nlohmann::json> what_if_lost(const ServerState& state, std::span<const std::string> regions);

}  // namespace gslb::insight
