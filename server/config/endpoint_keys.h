#pragma once

#include <vector>

#include "server/config/sections.h"

namespace gslb {

// A service's `endpoints`, without those that have errors. Its policy and probe must have been
// read.
std::vector<Endpoint> read_endpoints(const YamlValue& value, const Service& service,
                                     const Draft& draft);

}  // namespace gslb
