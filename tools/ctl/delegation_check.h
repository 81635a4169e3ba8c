#pragma once

#include <string>

#include "base/ip.h"
#include "server/insight/server_state.h"
#include "tools/ctl/wording.h"

namespace gslb::ctl {

// Holds what `resolver` says of the zone against what the configuration would serve. With
// `ask_servers`, the parent is asked too, and each nameserver that it or the zone lists. Gives a
// list of {check, result, detail}, where the result is "ok", "warning" or "failed".
Json check_delegation(const insight::ServerState& state, const zones::Zone& zone,
                      const SocketAddress& resolver, bool ask_servers);

}  // namespace gslb::ctl
