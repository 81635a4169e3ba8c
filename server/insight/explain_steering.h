#pragma once

#include <nlohmann/json_fwd.hpp>

#include "geo/databases.h"
#include "server/insight/server_state.h"

namespace gslb::insight {

// The `steering` part of an explanation: how one service's answer for `client` comes about.
nlohmann::json explain_steering(const ServerState& state, model::ServiceId service, Family family,
                                const steering::Client& client, const geo::GeoDatabases* places);

}  // namespace gslb::insight
