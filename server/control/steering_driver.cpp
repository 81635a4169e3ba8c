#include "server/control/steering_driver.h"

#include <algorithm>
#include <random>

namespace gslb {
namespace {

// Long enough for a hanging endpoint to time out, but a long timeout must not keep us silent.
// Endpoints still unprobed by then rank below those known to be up.
Duration first_round_limit(const Plan& plan) {
  Duration longest_timeout{};
  for (const Service& service : plan.services) {
    if (service.probe) longest_timeout = std::max(longest_timeout, service.probe->timing.timeout);
  }
  return std::min<Duration>(longest_timeout + 1s, 5s);
}

}  // namespace

SteeringDriver::SteeringDriver(Loop& loop, std::shared_ptr<const Plan> plan, EngineMemory memory,
                               Callbacks callbacks)
    : callbacks_(std::move(callbacks)),
      engine_(std::move(plan), std::random_device()(), steady_now(), std::move(memory)),
      deadline_(loop, [this] { send(Tick{}); }),
      first_round_limit_(loop, [this] { end_first_round(); }),
      inbox_(loop),
      prober_({.on_results =
                   [this](std::vector<ProbeResult> results) {
                     inbox_.post(
                         [this, event = ProbesFinished{std::move(results)}] { send(event); });
                   },
               .on_load =
                   [this](std::string region, Result<LoadReport> report) {
                     inbox_.post([this, event = FeedRead{std::move(region), std::move(report)}] {
                       send(event);
                     });
                   }}) {
  deadline_.start(0s);
  first_round_limit_.start(first_round_limit(engine_.plan()));
}

void SteeringDriver::send(Event event) {
  Actions actions = engine_.handle(std::move(event), steady_now());
  if (actions.table_changed) callbacks_.on_new_table();
  callbacks_.on_handled(actions);
  if (!actions.probes.empty()) prober_.submit(std::move(actions.probes));
  for (const Notice& notice : actions.notices) callbacks_.on_notice(notice);

  const Time deadline = engine_.next_deadline();
  if (deadline == kNever) {
    deadline_.stop();
  } else {
    deadline_.start(deadline - steady_now());
  }
  if (in_first_round_ && engine_.health().monitor().all_probed()) end_first_round();
}

void SteeringDriver::change_plan(std::shared_ptr<const Plan> plan) {
  send(PlanChanged{std::move(plan)});
  if (!in_first_round_) poll_feeds();
}

void SteeringDriver::end_first_round() {
  in_first_round_ = false;
  first_round_limit_.stop();
  // Not sooner: the controller sets aside the reports of a region that is not known to be up.
  poll_feeds();
  callbacks_.on_first_round();
}

void SteeringDriver::poll_feeds() {
  std::vector<RegionFeed> feeds;
  for (const Region& region : engine_.plan().regions) {
    if (region.load) feeds.push_back({region.name, *region.load});
  }
  prober_.set_feeds(std::move(feeds));
}

}  // namespace gslb
