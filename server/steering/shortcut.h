#pragma once

#include "server/steering/route.h"

namespace gslb::steering {

// Fills in the route's Shortcut and the ways of its sites, once all else in it has been arranged.
void plan_shortcut(Route& route, Family family);

}  // namespace gslb::steering
