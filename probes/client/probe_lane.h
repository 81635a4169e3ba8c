#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "base/loop.h"
#include "probes/client/http_client.h"
#include "probes/reports.h"

namespace gslb {

// Runs probes on one loop in the order given, a bounded number at a time.
class ProbeLane : Pinned {
 public:
  using Callback = std::function<void(std::vector<ProbeResult>)>;

  // Probes that were all started at once would spend their timeouts waiting for the CPU, so the
  // lane starts a few, attends to its sockets, and starts a few more.
  struct Limits {
    size_t concurrency;
    size_t starts_per_turn;
    Duration between_turns;
  };

  ProbeLane(Loop& loop, Limits limits, Callback on_results);

  void submit(const std::vector<ProbeOrder>& orders, Time ordered_at);

 private:
  struct Waiting {
    ProbeOrder order;
    Time since;
  };

  void take_turn();
  void start(Waiting waiting);

  Limits limits_;
  Callback on_results_;
  HttpClient client_;
  std::deque<Waiting> queue_;
  std::vector<ProbeResult> results_;
  Timer turn_;
  bool turn_pending_ = false;
};

}  // namespace gslb
