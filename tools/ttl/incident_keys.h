#pragma once

#include "server/config/yaml_reader.h"
#include "tools/ttl/simulation/scenario.h"

namespace gslb::ttl {

// One of a scenario's `events`. All else in `scenario` must have been read.
Incident read_incident(const YamlValue& value, const Scenario& scenario);

}  // namespace gslb::ttl
