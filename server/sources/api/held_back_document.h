#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "server/sources/api/standing.h"

// Which objects are held back, with the versions that are served in their place. The objects' own
// store has only the latest, so without this a restart would leave nothing to serve.
namespace gslb::api {

inline constexpr const char* kHeldBackDocument = "held_back_objects";

std::string write_held_back(const HeldObjects& held);
// They have no reasons.
Result<HeldObjects> read_held_back(std::string_view text);

}  // namespace gslb::api
