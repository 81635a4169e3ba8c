#pragma once

#include "server/steering/route.h"

namespace gslb::steering {

// Given its candidates in the order of the endpoints, works out all else that a query needs.
void arrange(FamilyPool& pool, const model::Pool& settings, size_t region_count);

}  // namespace gslb::steering
