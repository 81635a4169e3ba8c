#pragma once

#include <algorithm>
#include <cstdint>

#include "base/time.h"

namespace gslb::geo {

// When the builder runs: a build every interval and, while moves are waiting, steps between them.
class BuildSchedule {
 public:
  enum class Turn : uint8_t { kRest, kStep, kBuild };

  // Load steering needs time to follow one step before the next.
  static constexpr Duration kLeastStepPeriod = 1min;

  explicit BuildSchedule(Duration interval)
      : turns_a_build_(std::max<int64_t>(interval / kLeastStepPeriod, 1)),
        period_(interval / turns_a_build_) {}

  [[nodiscard]] Duration period() const { return period_; }

  // Call once a period. `has_waiting_moves` is as the last build or step left it.
  Turn next_turn(bool has_waiting_moves) {
    if (++turns_ % turns_a_build_ == 0) return Turn::kBuild;
    return has_waiting_moves ? Turn::kStep : Turn::kRest;
  }

 private:
  int64_t turns_a_build_;
  Duration period_;
  int64_t turns_ = 0;
};

}  // namespace gslb::geo
