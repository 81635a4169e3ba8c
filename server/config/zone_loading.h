#pragma once

#include "base/diagnostics.h"
#include "server/config/settings.h"
#include "zones/zone_set.h"

namespace gslb {

// Reads or generates each zone, and puts each service in the deepest one that holds it. Zones with
// errors are left out.
ZoneSet load_zones(const Settings& settings, Diagnostics& diagnostics);

}  // namespace gslb
