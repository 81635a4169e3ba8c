#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tests/support/http_call.h"

namespace gslb::test {

// How a JSON reply departs from docs/openapi.yaml. Unlike OpenAPI, this objects to a field that is
// not described, unless `additionalProperties` allows it. `target` may have a query.
std::vector<std::string> departures_from_openapi(std::string_view method, std::string_view target,
                                                 const HttpOutcome& outcome);

}  // namespace gslb::test
