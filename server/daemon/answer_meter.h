#pragma once

#include <cstdint>
#include <vector>

#include "server/net/answer_counts.h"
#include "server/steering/events.h"

namespace gslb::daemon {

// Turns the workers' running counts into the answers of each service since the last reading, which
// tell the load controller whose TTLs matter most.
class AnswerMeter {
 public:
  steering::AnswersCounted read(const net::AnswerCounts& counts);

 private:
  std::vector<uint64_t> totals_;  // By ServiceId.
};

}  // namespace gslb::daemon
