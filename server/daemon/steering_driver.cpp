#include "server/daemon/steering_driver.h"

#include <algorithm>
#include <random>

#include "base/memory.h"

namespace gslb::daemon {
namespace {

// Probe results are handled together, at most this often.
constexpr Duration kResultSpacing = 10ms;

// A staged change catches up on the thread pool until this little is left for the loop, or for so
// many rounds.
constexpr Duration kSmallBacklog = 10ms;
constexpr int kMostRounds = 4;

// Long enough for a hanging endpoint to time out, but a long timeout must not keep us silent.
// Endpoints still unprobed by then rank below those known to be up.
Duration first_round_limit(const model::Model& model) {
  Duration longest_timeout{};
  for (const model::Pool& pool : model.pools) {
    for (const model::Endpoint& endpoint : pool.endpoints) {
      for (const probes::ProbeSettings& probe : pool.probes_of(endpoint)) {
        longest_timeout = std::max(longest_timeout, probe.timing.timeout);
      }
    }
  }
  return std::min<Duration>(longest_timeout + 1s, 5s);
}

}  // namespace

SteeringDriver::SteeringDriver(Loop& loop, std::shared_ptr<const model::Model> model,
                               steering::EngineMemory memory, Callbacks callbacks)
    : loop_(loop),
      callbacks_(std::move(callbacks)),
      engine_(std::move(model), std::random_device()(), steady_now(), std::move(memory)),
      deadline_(loop, [this] { send(steering::Tick{}); }),
      gathering_(loop, [this] { send_results(); }),
      first_round_limit_(loop, [this] { end_first_round(); }),
      inbox_(loop),
      prober_({.on_results =
                   [this](std::vector<probes::ProbeResult> results) {
                     inbox_.post([this, results = std::move(results)] { gather(results); });
                   },
               .on_load =
                   [this](std::string region, Result<probes::LoadReport> report) {
                     inbox_.post(
                         [this, event = steering::FeedRead{std::move(region), std::move(report)}] {
                           send(event);
                         });
                   }}) {
  deadline_.start(0s);
  first_round_limit_.start(first_round_limit(engine_.model()));
}

void SteeringDriver::send(steering::Event event) {
  const Time now = steady_now();
  if (!staged_) return act_on(engine_.handle(std::move(event), now));
  steering::Actions actions = staged_->handle(engine_, std::move(event), now);
  backlog_ += steady_now() - now;
  act_on(std::move(actions));
}

void SteeringDriver::act_on(steering::Actions actions) {
  if (actions.table_changed) callbacks_.on_new_table();
  callbacks_.on_handled(actions);
  if (!actions.probes.empty()) prober_.submit(std::move(actions.probes));
  for (const steering::Notice& notice : actions.notices) callbacks_.on_notice(notice);

  const Time deadline = engine_.next_deadline();
  if (deadline == kNever) {
    deadline_.stop();
  } else {
    deadline_.start(deadline - steady_now());
  }
  if (in_first_round_ && engine_.monitor().all_probed()) end_first_round();
}

void SteeringDriver::stage(const std::shared_ptr<const model::Model>& model, Heap heap,
                           Task besides, Staged done) {
  const Status copied = within_memory(
      [&] { staged_ = std::make_shared<steering::StagedChange>(engine_, model, steady_now()); });
  if (!copied) return done(copied);
  prepare_staged(kMostRounds, heap, std::move(besides), std::move(done));
}

void SteeringDriver::prepare_staged(int rounds_left, Heap heap, Task besides, Staged done) {
  staged_->pass_on_events();
  backlog_ = {};
  const auto outcome = std::make_shared<Status>();
  loop_.run_in_pool(
      [&staged = *staged_, heap, besides = std::move(besides), outcome] {
        const auto prepare = [&] {
          besides();
          staged.prepare();
        };
        run_in_heap(heap, [&] { *outcome = within_memory(prepare); });
      },
      [this, rounds_left, heap, outcome, done = std::move(done)] {
        if (*outcome && backlog_ > kSmallBacklog && rounds_left > 1) {
          return prepare_staged(
              rounds_left - 1, heap, [] {}, done);
        }
        if (!*outcome) discard_staged();
        done(*outcome);
      });
}

void SteeringDriver::discard_staged() {
  loop_.run_in_pool(
      [staged = std::exchange(staged_, nullptr)]() mutable {
        staged.reset();
        release_free_memory();
      },
      [] {});
}

void SteeringDriver::change_model(std::shared_ptr<const model::Model> model) {
  if (staged_) {
    CHECK(staged_->model() == model);
    steering::Actions actions = staged_->commit(engine_, steady_now());
    discard_staged();
    act_on(std::move(actions));
  } else {
    send(steering::ModelChanged{std::move(model)});
  }
  if (!in_first_round_) poll_feeds();
}

// The loss of a region brings thousands, and each batch rebuilds routes and publishes a table.
void SteeringDriver::gather(const std::vector<probes::ProbeResult>& results) {
  if (gathered_.empty()) {
    gathering_.start(std::max(results_sent_at_ + kResultSpacing - steady_now(), Duration{}));
  }
  gathered_.insert(gathered_.end(), results.begin(), results.end());
}

void SteeringDriver::send_results() {
  send(steering::ProbesFinished{std::exchange(gathered_, {})});
  results_sent_at_ = steady_now();
}

void SteeringDriver::end_first_round() {
  in_first_round_ = false;
  first_round_limit_.stop();
  // Not sooner: the controller sets aside the reports of a region that is not known to be up.
  poll_feeds();
  // The first results have replaced every route, and the old ones are a quarter of the heap.
  release_free_memory();
  callbacks_.on_first_round();
}

void SteeringDriver::poll_feeds() {
  std::vector<probes::RegionFeed> feeds;
  for (const model::Region& region : engine_.model().regions) {
    if (region.load) feeds.push_back({region.name, *region.load});
  }
  prober_.set_feeds(std::move(feeds));
}

}  // namespace gslb::daemon
