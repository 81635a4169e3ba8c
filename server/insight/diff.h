#pragma once

#include <nlohmann/json_fwd.hpp>

#include "geo/databases.h"
#include "server/insight/server_state.h"

namespace gslb::insight {

// What would change for clients between two situations at rest: zones, services, and the countries
// and the shares of address space that would be sent to another region. `places` say which
// addresses are in use and in which country.
Result<nlohmann::json> diff_states(const ServerState& before, const ServerState& after,
                                   const geo::GeoDatabases& places);

}  // namespace gslb::insight
