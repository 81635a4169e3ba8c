#pragma once

#include <memory>
#include <vector>

#include "server/net/counter.h"
#include "server/net/traffic.h"

namespace gslb {

// The answers that each worker has given under one plan.
class AnswerTally {
 public:
  AnswerTally(std::shared_ptr<const Plan> plan, unsigned workers);

  void count(unsigned worker, const SteeredChoice& choice) noexcept {
    counters_[worker * stride_ + slots_->of(choice.service, choice.endpoint)].add();
  }

  [[nodiscard]] const std::shared_ptr<const AnswerSlots>& slots() const { return slots_; }
  [[nodiscard]] AnswerCounts sum() const;

 private:
  std::shared_ptr<const AnswerSlots> slots_;
  size_t stride_;  // Leaves a cache line between one worker's counters and the next's.
  std::vector<Counter> counters_;
};

// Keeps the counts cumulative while plans come and go. It belongs to the control thread.
class AnswerLedger {
 public:
  AnswerLedger(std::shared_ptr<const Plan> plan, unsigned workers);

  // Makes `plan` the current one, and returns where the workers are to count under it.
  std::shared_ptr<AnswerTally> open(const std::shared_ptr<const Plan>& plan);
  // Folds in, and forgets, the earlier tallies that nobody else holds any longer.
  void settle();

  [[nodiscard]] AnswerCounts counts() const;

 private:
  unsigned workers_;
  std::shared_ptr<AnswerTally> current_;
  std::vector<std::shared_ptr<AnswerTally>> earlier_;
  AnswerCounts settled_;  // For the current plan.
};

}  // namespace gslb
