#pragma once

#include <functional>

#include "base/result.h"

namespace gslb {

// Runs `work`, which may need more memory than the process can have, and fails if it did. `work`
// must leave nothing half changed when an allocation throws.
//
// Meanwhile a thread outside such a call that finds no memory waits for `work` to give its share
// back, so it is the large job that fails and not whoever happened to allocate next.
Status within_memory(const std::function<void()>& work);

}  // namespace gslb
