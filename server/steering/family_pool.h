#pragma once

#include "server/model/confinement.h"
#include "server/steering/route.h"

namespace gslb::steering {

// Given each family's candidates in the order of the endpoints, works out all else that a query
// needs of one level. Its leaves are among the outermost pool's, from `first_leaf` on.
void arrange(Route& route, const model::Pool& settings, model::EndpointId first_leaf,
             size_t region_count);

// For a client who may use only these leaves; nothing if the pool has none of them.
std::optional<Standing> best_within(const FamilyPool& pool, const model::LeafSet& leaves);

}  // namespace gslb::steering
