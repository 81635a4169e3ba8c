#pragma once

#include "server/model/service.h"
#include "server/sources/config/yaml_reader.h"

namespace gslb::config {

struct Draft;

// A pool's `geo`, laid over the global rules. Its policy and endpoints must have been read.
model::GeoRules read_pool_geo(const YamlValue& value, const model::Pool& pool, const Draft& draft);

}  // namespace gslb::config
