#pragma once

#include "server/config/yaml_reader.h"
#include "server/model/service.h"

namespace gslb {

struct Draft;

// A pool's `geo`, laid over the global rules. Its policy and endpoints must have been read.
GeoRules read_pool_geo(const YamlValue& value, const Pool& pool, const Draft& draft);

}  // namespace gslb
