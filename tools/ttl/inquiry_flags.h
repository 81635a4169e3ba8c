#pragma once

#include <functional>

#include "base/diagnostics.h"
#include "base/flags.h"
#include "tools/ttl/report/findings.h"

namespace gslb::ttl {

// Gives the command's NAME and those to which its aliases lead. It is called only if NAME is not a
// service itself.
using FollowAliases = std::function<Result<std::vector<std::string>>()>;

Result<std::chrono::seconds> parse_ttl(std::string_view text);

// The service's settings, if there is a configuration, with the flags laid over them. Mistakes in
// flags go to `flags`, and those in files to `diagnostics`.
Inquiry read_inquiry(Flags& flags, Diagnostics& diagnostics,
                     const FollowAliases& follow_aliases = {});

}  // namespace gslb::ttl
