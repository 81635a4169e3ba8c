#pragma once

#include "server/sources/config/yaml_reader.h"
#include "tools/ttl/simulation/scenario.h"

namespace gslb::ttl {

// One of a scenario's `events`. All else in `scenario` must have been read.
Incident read_incident(const config::YamlValue& value, const Scenario& scenario);

}  // namespace gslb::ttl
