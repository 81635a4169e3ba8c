#pragma once

#include <cstddef>
#include <deque>
#include <list>
#include <map>
#include <optional>
#include <utility>

#include "base/time.h"
#include "probes/reports.h"

namespace gslb::probes {

// Decides which probe starts next, when only so many may run at once. A probe of an endpoint that
// has gone silent holds its slot for a whole timeout, so in one line a lost region would take every
// slot. Each group has a line for each purpose instead. Lines take turns, and none may fill the
// slots that are left.
class ProbeQueue {
 public:
  struct Ticket {
    ProbeOrder order;
    Time since;
    bool slow = false;  // As its line was when it took its slot.
  };

  explicit ProbeQueue(size_t slots) : slots_(slots), free_(slots) {}

  void push(ProbeOrder order, Time now);
  // Takes a slot for the next probe that may start, if any may.
  std::optional<Ticket> pop();
  // Frees the slot that pop() took.
  void finish(const Ticket& ticket, Duration latency);

 private:
  using LineKey = std::pair<uint32_t, ProbePurpose>;
  struct Line {
    std::list<Ticket> waiting;
    size_t running = 0;
    bool slow = false;  // Its latest probe took most of its timeout.
  };
  using Lines = std::map<LineKey, Line>;

  [[nodiscard]] bool may_start(const Line& line, ProbePurpose purpose) const;

  size_t slots_;
  size_t free_;
  size_t slow_ = 0;                    // Running with such a ticket.
  size_t slow_recoveries_ = 0;         // Those of them that try a recovery.
  Lines lines_;                        // Those that are slow, or have a probe waiting or running.
  std::deque<Lines::iterator> turns_;  // Those with one waiting.
};

}  // namespace gslb::probes
