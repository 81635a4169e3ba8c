#pragma once

#include <nlohmann/json_fwd.hpp>

#include "geo/databases.h"
#include "server/insight/situation.h"

namespace gslb {

// What would change for clients between two situations at rest: zones, services, and the countries
// and the shares of address space that would be sent to another region. `places` say which
// addresses are in use and in which country.
Result<nlohmann::json> diff_situations(const Situation& before, const Situation& after,
                                       const GeoDatabases& places);

}  // namespace gslb
