#include "probes/client/probe_lane.h"

#include "probes/client/probe.h"

namespace gslb {

ProbeLane::ProbeLane(Loop& loop, Limits limits, Callback on_results)
    : limits_(limits),
      on_results_(std::move(on_results)),
      client_(loop),
      turn_(loop, [this] { take_turn(); }) {}

void ProbeLane::submit(const std::vector<ProbeOrder>& orders, Time ordered_at) {
  for (const ProbeOrder& order : orders) queue_.push_back({order, ordered_at});
  if (!turn_pending_) take_turn();
}

void ProbeLane::take_turn() {
  if (!results_.empty()) on_results_(std::exchange(results_, {}));
  const size_t starts =
      std::min({queue_.size(), limits_.starts_per_turn, limits_.concurrency - client_.active()});
  for (size_t i = 0; i < starts; ++i) {
    start(std::move(queue_.front()));
    queue_.pop_front();
  }
  turn_pending_ = starts > 0;
  if (turn_pending_) turn_.start(limits_.between_turns);
}

void ProbeLane::start(Waiting waiting) {
  const auto probe = std::make_shared<Probe>(std::move(waiting.order));
  const Duration waited = steady_now() - waiting.since;
  client_.start(probe->request(), [this, probe, waited](const HttpResponse& response) {
    results_.push_back(probe->judge(response));
    results_.back().waited = waited;
    if (!std::exchange(turn_pending_, true)) turn_.start(0s);
  });
}

}  // namespace gslb
