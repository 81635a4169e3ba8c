#pragma once

#include <vector>

#include "geo/atlas.h"
#include "server/model/model.h"

// What a model needs of the atlas.
namespace gslb::model {

// Whether any answer can depend on where the client is.
bool needs_geography(const Model& model);
// Whether any service comes to a pool with `policy: latency`.
bool uses_latency(const Model& model);

// Its `databases` are left for the caller to fill in.
geo::AtlasSpec atlas_spec(const Model& model);
// Whether the atlas, or a view of it, tells apart just the clients that the pool does.
bool suits(const geo::Atlas& atlas, const Pool& pool);

// Equal for pools with the same regions, whose rules name the same clients.
uint64_t atlas_view_key(const Pool& pool);
// One for each kind of pool that needs less than the whole of `spec`, the most used first. A view
// keeps the regions and rules of other pools from narrowing its ECS scopes.
std::vector<geo::ViewSpec> atlas_views(const Model& model, const geo::AtlasSpec& spec);

}  // namespace gslb::model
