#pragma once

#include <cstdint>

#include "server/net/traffic.h"

namespace gslb::daemon {

// Logs sampled steering decisions, but never so many that they push other lines out of the queue.
class DecisionLog {
 public:
  static constexpr int kMostPerSecond = 1000;

  void operator()(const net::DecisionSample& sample);

 private:
  Time second_began_;
  int logged_ = 0;
  uint64_t skipped_ = 0;
};

}  // namespace gslb::daemon
