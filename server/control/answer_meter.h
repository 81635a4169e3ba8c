#pragma once

#include <cstdint>
#include <vector>

#include "server/net/traffic.h"
#include "server/steering/engine.h"

namespace gslb {

// Turns the workers' running counts into the answers of each service since the last reading, which
// tell the load controller whose TTLs matter most.
class AnswerMeter {
 public:
  // The first reading under a plan counts nothing.
  AnswersCounted read(const AnswerCounts& counts);

 private:
  std::shared_ptr<const AnswerSlots> slots_;
  std::vector<uint64_t> totals_;  // By ServiceId.
};

}  // namespace gslb
