#include "server/steering/drain.h"

#include <algorithm>

namespace gslb::steering {

void undo_clock_step(std::vector<Drain>& drains, Time now) {
  for (Drain& drain : drains) {
    const Duration ahead = std::max(drain.created_at - now, Duration{});
    drain.created_at -= ahead;
    drain.starts_at -= ahead;
    if (drain.ends_at) *drain.ends_at -= ahead;
  }
}

}  // namespace gslb::steering
