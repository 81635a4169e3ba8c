#pragma once

#include <string_view>

#include "base/result.h"
#include "server/model/difference.h"

// Finds what the user named in the plan, or says what they may have meant.
namespace gslb::ttl {

Result<RegionId> region_named(const Plan& plan, std::string_view name);
Result<ServiceId> service_named(const Plan& plan, std::string_view name);

}  // namespace gslb::ttl
