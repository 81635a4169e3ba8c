#include "server/daemon/hold_driver.h"

#include <algorithm>

#include "server/admin/drain_order.h"

namespace gslb::daemon {
namespace {

// While there is a hold, time and the fleet's votes bear on it too.
constexpr Duration kHoldReviewPeriod = 200ms;

}  // namespace

HoldDriver::HoldDriver(Loop& loop, const steering::Engine& engine, store::DrainStore& drain_store,
                       fleet::Fleet* fleet, steering::MayReturn may_return)
    : engine_(engine),
      drain_store_(drain_store),
      fleet_(fleet),
      may_return_(std::move(may_return)),
      timer_(loop, [this] { review(); }) {}

void HoldDriver::start() {
  started_ = true;
  timer_.start(0s);
}

void HoldDriver::note(const steering::Actions& actions) {
  if (!started_ || !actions.table_changed) return;
  const bool is_new_model = &engine_.model() != model_.get();
  // At once, while the reloader still holds the old one: freeing that would stall the loop.
  if (is_new_model) follow_model(engine_.state(steady_now()).model);
  if (!services_.empty() || is_new_model || has_holds()) timer_.start(0s);
}

bool HoldDriver::has_holds() const {
  return std::ranges::count(engine_.drains(), steering::OrderKind::kHold, &steering::Drain::kind) >
         0;
}

void HoldDriver::review() {
  const steering::State state = engine_.state(steady_now());
  follow_model(state.model);
  const bool any_held = has_holds();
  if (any_held) timer_.start(kHoldReviewPeriod);
  if (any_held || !services_.empty()) {
    const steering::HoldVotes votes = fleet_ ? fleet_->hold_votes() : steering::HoldVotes();
    carry_out(plan_holds(state, services_, fleet_ ? &votes : nullptr, may_return_), state.now);
  }
  if (fleet_) fleet_->claim(claims());
}

void HoldDriver::follow_model(const std::shared_ptr<const model::Model>& model) {
  if (model == model_) return;
  model->services.for_each_change(model_->services,
                                  [&](const model::Service* was, const model::Service* is) {
                                    const model::ServiceId id = (is != nullptr ? is : was)->id;
                                    auto place = std::ranges::lower_bound(services_, id);
                                    if (place != services_.end() && *place == id)
                                      place = services_.erase(place);
                                    if (is != nullptr && steering::holds_failovers(*is->pool))
                                      services_.insert(place, id);
                                  });
  model_ = model;
}

void HoldDriver::carry_out(steering::HoldPlan plan, Time now) {
  if (plan.empty()) return;
  store::DrainChange change{.added = plan.made, .removed = std::move(plan.repeated)};
  for (const steering::Drain& hold : plan.made) {
    const std::string message = fmt::format("{} has failed over, and {} is held out", hold.service,
                                            admin::DrainScope::of(hold).place());
    store::log_entry(LogLevel::kWarning, change.history.emplace_back(store::history_entry(
                                             now, hold, "failover_held", message)));
  }
  for (const auto& [hold, why] : plan.released) {
    const std::string message = fmt::format("{} no longer holds {} out: {}", hold.service,
                                            admin::DrainScope::of(hold).place(), why);
    store::log_entry(LogLevel::kInfo, change.history.emplace_back(
                                          store::history_entry(now, hold, "hold_ended", message)));
    change.removed.push_back(hold);
  }
  for (const steering::Drain& hold : plan.shared) {
    change.removed.push_back(hold);
    change.added.emplace_back(hold).local = false;
  }
  change.added.insert(change.added.end(), plan.carried.begin(), plan.carried.end());
  for (steering::Drain& hold : change.added) hold.id = store::new_order_id();
  drain_store_.impose(std::move(change));
}

steering::HoldClaims HoldDriver::claims() const {
  if (services_.empty()) return std::nullopt;
  std::vector<std::string> subjects;
  for (const steering::Drain& order : engine_.drains()) {
    if (order.kind == steering::OrderKind::kHold && order.local) {
      subjects.push_back(subject_of(order));
    }
  }
  return subjects;
}

}  // namespace gslb::daemon
