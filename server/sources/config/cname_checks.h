#pragma once

#include "server/sources/config/settings.h"

namespace gslb::config {

// Warns of a cname that one of our wildcards answers for. Steering does not see the zones, which
// decide what a wildcard covers, so health passes only from a service of the very name.
void check_cnames(const Settings& settings, const query::Catalog& catalog,
                  Diagnostics& diagnostics);

}  // namespace gslb::config
