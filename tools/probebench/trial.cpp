#include "tools/probebench/trial.h"

#include <algorithm>
#include <ctime>
#include <unordered_map>

#include "base/loop.h"
#include "probes/client/prober.h"

namespace gslb {
namespace {

Duration thread_cpu_since_last_call() {
  thread_local Duration last{};
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  const Duration total = std::chrono::seconds(used.tv_sec) + Duration(used.tv_nsec / 1000);
  return total - std::exchange(last, total);
}

class Trial {
 public:
  explicit Trial(const TrialPlan& plan) : plan_(plan) {}

  TrialOutcome run() {
    for (const probes::CheckDefinition& check : plan_.checks) monitor_.add(check, steady_now());
    order_probes();
    run_for(plan_.warm_up);
    outcome_ = {};
    plan_.after_warm_up();
    const Time began = steady_now();
    run_for(plan_.length);

    std::ranges::sort(outcome_.lateness);
    for (const probes::CheckDefinition& check : plan_.checks) {
      const probes::Breaker& breaker = monitor_.status(check.id)->breaker;
      if (!breaker.down()) continue;
      ++outcome_.down;
      outcome_.last_went_down = std::max(outcome_.last_went_down, {breaker.since - began});
    }
    return outcome_;
  }

 private:
  void run_for(Duration length) {
    Timer end(loop_, [this] { loop_.stop(); });
    end.start(length);
    loop_.run();
  }

  void order_probes() {
    const Time now = steady_now();
    outcome_.worst_lag = std::max(outcome_.worst_lag, monitor_.lag(now));
    // Each order counts as due when its batch was.
    const Time due = std::min(monitor_.next_deadline(), now);
    std::vector<probes::ProbeOrder> orders = monitor_.take_due(now);
    for (const probes::ProbeOrder& order : orders) ordered_late_[order.id] = now - due;
    prober_.submit(std::move(orders));
    if (monitor_.next_deadline() != kNever) timer_.start(monitor_.next_deadline() - now);
  }

  void record(const std::vector<probes::ProbeResult>& results, Duration cpu) {
    outcome_.prober_cpu += cpu;
    ++outcome_.batches;
    outcome_.probes += results.size();
    for (const probes::ProbeResult& result : results) {
      monitor_.record(result, steady_now());
      if (result.id < plan_.first_healthy) continue;
      outcome_.lateness.push_back(ordered_late_[result.id] + result.waited);
      if (result.verdict == probes::Verdict::kFailed) ++outcome_.failed;
      if (result.verdict == probes::Verdict::kInconclusive) ++outcome_.inconclusive;
    }
    order_probes();
  }

  const TrialPlan& plan_;
  TrialOutcome outcome_;
  probes::HealthMonitor monitor_{1};
  std::unordered_map<probes::CheckId, Duration> ordered_late_;
  Loop loop_;
  Inbox inbox_{loop_};
  Timer timer_{loop_, [this] { order_probes(); }};
  probes::Prober prober_{{.on_results =
                              [this](const std::vector<probes::ProbeResult>& results) {
                                inbox_.post([this, results, cpu = thread_cpu_since_last_call()] {
                                  record(results, cpu);
                                });
                              }},
                         plan_.concurrency};
};

}  // namespace

TrialOutcome run_trial(const TrialPlan& plan) { return Trial(plan).run(); }

}  // namespace gslb
