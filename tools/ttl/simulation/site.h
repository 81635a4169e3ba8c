#pragma once

#include <deque>

#include "server/steering/ramp.h"
#include "tools/ttl/simulation/scenario.h"

namespace gslb::ttl {

// What becomes of the attempts made in one step, as shares of them. The rest succeed.
struct Fate {
  double rejected = 0;  // At once.
  double timed_out = 0;

  [[nodiscard]] double failed() const { return rejected + timed_out; }
};

// The servers of one region. They work through one queue in order, and cannot tell that a caller
// has given up: a request that has waited too long costs as much as any other.
class Site {
 public:
  explicit Site(const SiteSettings& settings) : settings_(settings) {}

  // `arrivals` is in requests a second, held for `step`.
  Fate serve(double arrivals, Duration timeout, Time now, Duration step);

  void pause_until(Time end) { paused_until_ = std::max(paused_until_, end); }
  // With an empty queue, and with cold caches for `warm_up`.
  void restart(Duration warm_up, Time now);

  // How long a request that comes now waits for its turn.
  [[nodiscard]] Duration wait(Time now) const;
  // Arrivals over capacity in the last step, so it can exceed 1.
  [[nodiscard]] double utilization() const { return utilization_; }
  // The same for attempts that were sent to it, whether or not they arrived.
  [[nodiscard]] double load_of(double attempts) const { return attempts / last_capacity_; }
  // Requests a second that it finished in the last step, and whose callers were still waiting.
  [[nodiscard]] double goodput() const { return goodput_; }
  [[nodiscard]] bool collapses() const;

 private:
  // The requests that joined the queue in one step.
  struct Batch {
    double requests;
    bool in_time;
  };

  // Takes them from the head of the queue, and returns how many were in time.
  double finish(double requests);

  [[nodiscard]] double capacity(Time now) const { return settings_.capacity * warmth_.at(now); }

  SiteSettings settings_;
  steering::Ramp warmth_;
  Time paused_until_;
  std::deque<Batch> queue_;
  double backlog_ = 0;  // Its sum.
  double goodput_ = 0;
  double utilization_ = 0;
  double last_capacity_ = settings_.capacity;
  Duration overloaded_for_{};
};

}  // namespace gslb::ttl
