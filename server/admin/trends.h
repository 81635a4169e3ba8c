#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "server/net/answer_counts.h"
#include "server/steering/engine.h"

namespace gslb::admin {

// The last ten minutes of each region, for the status page's charts. A copy is cheap.
class Trends {
 public:
  static constexpr Duration kStep = 5s;
  static constexpr size_t kSteps = 120;
  // A share of few answers is noise, so it reaches back for this many, though not for ever.
  static constexpr uint64_t kAnswersInShare = 200;
  static constexpr Duration kLongestShareWindow = 5min;

  struct Point {
    std::optional<double> utilization;  // Nothing without a fresh report.
    double admit = 1;
    uint64_t answers = 0;  // During the step.
    uint64_t answers_so_far = 0;
    std::optional<double> share;  // Of all regions' answers in the window, if there were any.
  };
  struct Step {
    Time at;
    std::map<std::string, Point> regions;
    uint64_t answers = 0;
    Duration share_window = kStep;
  };

  // Call every kStep. `answers` must be of the engine's model.
  void sample(const steering::Engine& engine, const net::AnswerCounts& answers, Time now);

  // Oldest first.
  [[nodiscard]] const std::deque<std::shared_ptr<const Step>>& steps() const { return steps_; }

 private:
  void apportion(Step& latest) const;

  std::deque<std::shared_ptr<const Step>> steps_;
};

}  // namespace gslb::admin
