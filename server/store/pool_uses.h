#pragma once

#include <vector>

#include "server/store/objects.h"

namespace gslb::store {

// The shared pools that a service or a pool names, for when no model has it: it is held back, or in
// a history that is being merged.
std::vector<ObjectKey> pools_used_by(const Object& object);

}  // namespace gslb::store
