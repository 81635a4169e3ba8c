#pragma once

#include <algorithm>

#include "base/time.h"

namespace gslb::probes {

// The longest of the durations noted lately. Each counts for between one period and two.
class RecentPeak {
 public:
  static constexpr Duration kPeriod = 5s;

  void note(Duration duration, Time now) {
    if (period_of(now) != period_) {
      previous_ = period_of(now) == period_ + 1 ? current_ : Duration{};
      current_ = {};
      period_ = period_of(now);
    }
    current_ = std::max(current_, duration);
  }

  [[nodiscard]] Duration at(Time now) const {
    RecentPeak then = *this;
    then.note({}, now);
    return std::max(then.current_, then.previous_);
  }

 private:
  static int64_t period_of(Time time) { return time.time_since_epoch() / kPeriod; }

  int64_t period_ = 0;
  Duration current_{};
  Duration previous_{};
};

}  // namespace gslb::probes
