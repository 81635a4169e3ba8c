#pragma once

#include "geo/atlas.h"
#include "geo/atlas_compiler.h"
#include "geo/country_table.h"
#include "geo/latency/map.h"

namespace gslb::geo {

// Gives `compiler` every address that `ranked` locates or `map` names, with the map's order for it.
void add_mapped_areas(const AtlasSpec& spec, const AtlasLayer& ranked,
                      const CountryTable& countries, const LatencyMap& map,
                      AtlasCompiler& compiler);

}  // namespace gslb::geo
