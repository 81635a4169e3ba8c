#pragma once

#include "base/result.h"

namespace gslb::test {

// Moves this thread, and the threads and children it starts from now on, into a new network that
// has only loopback: every port of 127/8 and ::1 is free, and no packet can leave. Without
// privileges it goes through a user namespace, which Linux allows only before a second thread.
Status enter_private_network();

}  // namespace gslb::test
