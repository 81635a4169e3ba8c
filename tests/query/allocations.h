#pragma once

#include <cstddef>

namespace gslb::test {

// How often this thread has allocated. Only differences mean anything.
size_t allocation_count();

}  // namespace gslb::test
