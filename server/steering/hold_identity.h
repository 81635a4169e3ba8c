#pragma once

#include <string>
#include <vector>

#include "server/steering/drain.h"

// A hold is for a machine, whatever the configuration has come to call it. Otherwise renaming an
// old primary, or moving it into a pool, would hand it the clients.
namespace gslb::steering {

// For Drain::hosts.
std::vector<std::string> hosts_of(const model::Endpoint& endpoint);

// The hold as it applies in `model`: once for each endpoint that it is now for, with that one's
// names and hosts. Empty if there is none.
std::vector<Drain> follow_hold(const Drain& hold, const model::Model& model);

}  // namespace gslb::steering
