#pragma once

#include "base/diagnostics.h"
#include "base/flags.h"
#include "tools/ttl/report/findings.h"

namespace gslb::ttl {

Result<std::chrono::seconds> parse_ttl(std::string_view text);

// The service's settings, if there is a configuration, with the flags laid over them. Mistakes in
// flags go to `flags`, and those in files to `diagnostics`.
Inquiry read_inquiry(Flags& flags, Diagnostics& diagnostics);

}  // namespace gslb::ttl
