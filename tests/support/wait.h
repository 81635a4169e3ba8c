#pragma once

#include <functional>

#include "base/time.h"

namespace gslb::test {

// Long enough for a loaded machine under sanitizers. Only a failing test waits this long.
inline constexpr Duration kPatience = 60s;

// Polls `condition` until it holds; false if `timeout` passes first.
[[nodiscard]] bool wait_until(const std::function<bool()>& condition, Duration timeout = kPatience);

}  // namespace gslb::test
