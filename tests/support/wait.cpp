#include "tests/support/wait.h"

#include <algorithm>
#include <thread>

namespace gslb::test {

bool wait_until(const std::function<bool()>& condition, Duration timeout) {
  const Time deadline = steady_now() + timeout;
  for (Duration pause = 1ms;; pause = std::min<Duration>(pause * 2, 20ms)) {
    const bool last_try = steady_now() >= deadline;
    if (condition()) return true;
    if (last_try) return false;
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace gslb::test
