#pragma once

#include "server/sources/kubernetes/view.h"

namespace gslb::daemon {

// A line for each cluster that has become stale or current, or has endpoints retained, and for each
// new problem.
void log_changes(const kubernetes::View& before, const kubernetes::View& after);

}  // namespace gslb::daemon
