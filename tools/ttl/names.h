#pragma once

#include <string_view>

#include "base/result.h"
#include "server/model/difference.h"

// Finds what the user named in the plan, or says what they may have meant.
namespace gslb::ttl {

Result<geo::RegionId> region_named(const model::Plan& plan, std::string_view name);
Result<model::ServiceId> service_named(const model::Plan& plan, std::string_view name);

}  // namespace gslb::ttl
