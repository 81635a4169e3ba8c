#pragma once

#include <nlohmann/json_fwd.hpp>

#include "geo/databases.h"
#include "server/insight/situation.h"

namespace gslb {

// The `steering` part of an explanation: how one service's answer for `client` comes about.
nlohmann::json explain_steering(const Situation& situation, ServiceId service, Family family,
                                const Client& client, const GeoDatabases* places);

}  // namespace gslb
