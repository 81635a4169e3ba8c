#include "server/admin/drain_handler.h"

#include <algorithm>

#include "base/text.h"
#include "server/admin/json_forms.h"
#include "server/admin/order_forms.h"
#include "server/admin/order_warnings.h"
#include "server/insight/what_if.h"
#include "server/steering/holds.h"

namespace gslb::admin {
namespace {

constexpr int kMostAttempts = 8;
constexpr Duration kExpiryPeriod = 1s;
constexpr Duration kExpiryRetryDelay = 30s;

// The history's kinds of entry.
struct EventNames {
  std::string_view added, lifted, expired;
};

EventNames events_of(steering::OrderKind kind) {
  if (kind == steering::OrderKind::kDrain) return {"drain", "undrain", "drain_expired"};
  return {"force_up", "force_up_lifted", "force_up_expired"};
}

// An operator who sends 10% after 50% may expect the second to replace the first.
void warn_of_stronger(const steering::Drain& drain, const std::vector<steering::Drain>& others,
                      std::vector<std::string>& warnings) {
  const auto stronger = std::ranges::find_if(others, [&](const steering::Drain& other) {
    return other.kind == drain.kind && DrainScope::of(other) == DrainScope::of(drain) &&
           other.percent >= drain.percent && other.starts_at <= drain.starts_at &&
           !other.expired(drain.starts_at);
  });
  if (stronger == others.end()) return;
  warnings.push_back(fmt::format("drain {} already takes {:g}% of {}, and the stronger drain holds",
                                 stronger->id, stronger->percent,
                                 DrainScope::of(drain).to_string()));
}

// Each node ends a drain by its own clock.
void judge_by_other_clocks(const steering::Drain& drain, const store::ClockSkews& skews,
                           insight::DrainVerdict& verdict) {
  std::vector<std::string> ahead;
  for (const auto& [node, skew] : skews) {
    if (!drain.local && skew && drain.expired(drain.created_at + *skew)) ahead.push_back(node);
  }
  if (ahead.empty()) return;
  const bool is_drain = drain.kind == steering::OrderKind::kDrain;
  (is_drain && 2 * ahead.size() > skews.size() ? verdict.objections : verdict.warnings)
      .push_back(fmt::format("by the clock of {} the {} is already over: correct the clocks{}",
                             join(ahead, ", "), to_string(drain.kind),
                             is_drain ? ", or give it no end" : ""));
}

// A node whose clock is fast must not clear away a drain that the others still obey.
Time by_slowest_clock(Time now, const store::ClockSkews& skews) {
  Time slowest = now;
  for (const auto& [node, skew] : skews) slowest = std::min(slowest, skew ? now + *skew : Time());
  return slowest;
}

Reply not_local(const steering::Drain& order) {
  return error_reply(http_status::kConflict,
                     fmt::format("{} {} is not a local one; lift it without --local",
                                 to_string(order.kind), order.id));
}

Reply nothing_to_lift(const LiftOrder& order, const std::vector<steering::Drain>& drains,
                      const model::Model& model) {
  const auto shared = std::ranges::find_if(
      drains, [&](const steering::Drain& drain) { return order.lifts(drain); });
  if (shared != drains.end()) return not_local(*shared);
  const std::string_view noun = to_string(order.kind);
  if (!order.id.empty()) {
    return error_reply(http_status::kNotFound,
                       fmt::format("there is no {} \"{}\"", noun, order.id));
  }
  if (const Status known = order.scope.check(model); !known) {
    return error_reply(http_status::kNotFound, known.error().message);
  }
  std::vector<std::string> near;
  for (const steering::Drain& drain : drains) {
    const std::string scope = DrainScope::of(drain).to_string();
    if (drain.region == order.scope.region && std::ranges::count(near, scope) == 0) {
      near.push_back(scope);
    }
  }
  return error_reply(http_status::kNotFound,
                     fmt::format("there is no {} of {}{}{}", noun, order.scope.to_string(),
                                 near.empty() ? "" : " as such, only of ", join(near, ", ")));
}

Reply nothing_held(const std::string& service, const model::Model& model) {
  return error_reply(http_status::kNotFound, model.find_service(service) != nullptr
                                                 ? service + " has no held failover"
                                                 : unknown_service(model, service).message);
}

insight::DrainVerdict judge_order(const insight::ServerState& state, const steering::Drain& order) {
  insight::DrainVerdict verdict;
  if (order.kind == steering::OrderKind::kDrain) verdict = insight::check_drain(state, order);
  std::ranges::move(warnings_about(order, state), std::back_inserter(verdict.warnings));
  return verdict;
}

Reply store_failure(const Error& error) {
  return error_reply(http_status::kUnavailable, error.message);
}

}  // namespace

store::Reach DrainHandler::Job::reach() const {
  return std::visit([](const auto& any) { return any.reach; }, order);
}

DrainHandler::DrainHandler(Loop& loop, Backend& backend, store::DrainStore& drain_store)
    : backend_(backend),
      drain_store_(drain_store),
      expiry_timer_(loop, [this] { look_for_expired(); }) {
  expiry_timer_.start(kExpiryPeriod);
}

void DrainHandler::enqueue(Job job) {
  jobs_.push_back(std::move(job));
  if (jobs_.size() == 1) begin();
}

// Answers ignore an expired drain at once, so this only tidies the drain store and writes the
// history.
void DrainHandler::look_for_expired() {
  const std::vector<steering::Drain>& drains = backend_.engine().drains();
  const auto expired = std::ranges::find_if(
      drains, [now = steady_now()](const steering::Drain& drain) { return drain.expired(now); });
  if (expired == drains.end()) return expiry_timer_.start(kExpiryPeriod);
  enqueue(
      {.order =
           Expiry{expired->local ? store::Reach::kLocal : store::Reach::kEverywhere, expired->kind},
       .respond = [this](const Reply& reply) {
         expiry_timer_.start(reply.status == http_status::kOk ? kExpiryPeriod : kExpiryRetryDelay);
       }});
}

void DrainHandler::begin() {
  Job& job = jobs_.front();
  if (++job.attempts > kMostAttempts) {
    return finish(error_reply(http_status::kUnavailable,
                              "other changes to the drains keep coming first; try again"));
  }
  drain_store_.read(job.reach(), job.writer.key, [this, &job](Result<store::StoredDrains> page) {
    if (!page) return finish(store_failure(page.error()));
    if (page->receipt) return finish(job.writer.replay(*page->receipt));
    std::visit([&](const auto& order) { this->decide(order, *page); }, job.order);
  });
}

void DrainHandler::decide(const DrainOrder& order, const store::StoredDrains& page) {
  if (!order.scope.exists_in(backend_.engine().model())) {
    return refuse([scope = order.scope](const model::Model& model) {
      return error_reply(http_status::kUnprocessable, scope.check(model).error().message);
    });
  }
  const bool is_limited = jobs_.front().writer.caller.is_limited_to_names();
  const size_t standing = of_kind(page.drains, order.kind).size();
  if (standing >= kMaxDrains - (is_limited ? kReservedDrains : 0)) {
    return finish(error_reply(
        http_status::kUnprocessable,
        fmt::format("there are {} {}s, which is the limit{}", standing, to_string(order.kind),
                    is_limited ? " for tokens with names" : "")));
  }
  insight::ServerState state = state_with(page);
  const steering::Drain draft = order.make_drain({}, state.now);
  checker_->ask([draft, state = std::move(state)] { return judge_order(state, draft); },
                [this, &order, page](insight::DrainVerdict verdict) {
                  conclude(order, page, std::move(verdict));
                });
}

void DrainHandler::conclude(const DrainOrder& order, const store::StoredDrains& page,
                            insight::DrainVerdict verdict) {
  const Time now = steady_now();
  const steering::Drain drain = order.make_drain(jobs_.front().writer.actor, now);
  judge_by_other_clocks(drain, page.skews, verdict);
  if (!verdict.objections.empty() && !order.force) {
    const std::string error =
        "the drain is refused unless forced: " + join(verdict.objections, "; ");
    return finish(json_reply(
        http_status::kConflict,
        {{"error", error}, {"objections", verdict.objections}, {"warnings", verdict.warnings}}));
  }
  nlohmann::json body = orders_json({&drain, 1}, backend_.engine().state(now)).front();
  if (drain.kind == steering::OrderKind::kDrain) {
    warn_of_stronger(drain, page.drains, verdict.warnings);
    body["objections"] = verdict.objections;
  }
  body["warnings"] = verdict.warnings;
  if (jobs_.front().dry_run) {
    return preview(std::move(body), [drain, state = state_with(page)] {
      return insight::what_if_drained(state, drain);
    });
  }
  const std::string message = (verdict.objections.empty() ? "added " : "forced ") + describe(drain);
  commit({.revisions = page.revisions,
          .added = {drain},
          .history = {store::history_entry(now, drain, events_of(drain.kind).added, message,
                                           drain.actor)}},
         json_reply(http_status::kCreated, body));
}

void DrainHandler::decide(const LiftOrder& order, const store::StoredDrains& page) {
  const Time now = steady_now();
  store::DrainChange change{.revisions = page.revisions};
  std::vector<steering::Drain> others;
  for (const steering::Drain& drain : of_kind(page.drains, order.kind)) {
    const bool lifted = order.lifts(drain) && (drain.local || order.reach != store::Reach::kLocal);
    if (!drain.expired(now)) (lifted ? change.removed : others).push_back(drain);
  }
  if (change.removed.empty()) return refuse(std::bind_front(nothing_to_lift, order, others));

  for (const steering::Drain& drain : change.removed) {
    const Status allowed = jobs_.front().writer.caller.check_order(drain.service);
    if (!allowed) return finish(forbidden(allowed));
    change.history.push_back(store::history_entry(now, drain, events_of(drain.kind).lifted,
                                                  "lifted " + describe(drain),
                                                  jobs_.front().writer.actor));
  }
  std::erase_if(others, [&](const steering::Drain& drain) {
    return drain.region != change.removed.front().region;
  });
  nlohmann::json body = lifting_json(change.removed, others);
  if (jobs_.front().dry_run) {
    return preview(std::move(body), [lifted = change.removed, state = state_with(page)] {
      return insight::what_if_lifted(state, lifted);
    });
  }
  commit(std::move(change), json_reply(http_status::kOk, body));
}

// The hold of an endpoint that is still down would be made again at once.
void DrainHandler::decide(const FailbackOrder& order, const store::StoredDrains& page) {
  const steering::State state = backend_.engine().state(steady_now());
  store::DrainChange change{.revisions = page.revisions};
  std::vector<steering::Drain> still_down;
  for (const steering::Drain& hold : of_kind(page.drains, steering::OrderKind::kHold)) {
    if (hold.service != order.service) continue;
    if (order.reach == store::Reach::kLocal && !hold.local) return finish(not_local(hold));
    const std::optional<steering::HoldProgress> progress = progress_of(hold, state);
    (progress && !progress->up_since ? still_down : change.removed).push_back(hold);
  }
  if (change.removed.empty()) {
    if (still_down.empty()) return refuse(std::bind_front(nothing_held, order.service));
    return finish(error_reply(
        http_status::kConflict,
        fmt::format(
            "{} is not up, so {} cannot fail back; if its probe is wrong, force it up first",
            DrainScope::of(still_down.front()).place(), order.service)));
  }
  for (const steering::Drain& hold : change.removed) {
    const std::string message =
        fmt::format("let {} fail back to {}", hold.service, DrainScope::of(hold).place());
    change.history.push_back(
        store::history_entry(state.now, hold, "failback", message, jobs_.front().writer.actor));
  }
  Reply reply = json_reply(http_status::kOk, lifting_json(change.removed, still_down));
  commit(std::move(change), std::move(reply));
}

void DrainHandler::decide(Expiry expiry, const store::StoredDrains& page) {
  const bool local = expiry.reach == store::Reach::kLocal;
  const Time now = local ? steady_now() : by_slowest_clock(steady_now(), page.skews);
  store::DrainChange change{.revisions = page.revisions};
  for (const steering::Drain& drain : of_kind(page.drains, expiry.kind)) {
    if (!drain.expired(now) || drain.local != local) continue;
    change.removed.push_back(drain);
    change.history.push_back(store::history_entry(
        *drain.ends_at, drain, events_of(drain.kind).expired, "expired: " + describe(drain)));
  }
  if (change.removed.empty()) return finish({});
  commit(std::move(change), {});
}

insight::ServerState DrainHandler::state_with(const store::StoredDrains& page) const {
  insight::ServerState state = backend_.state();
  state.drains = of_kind(page.drains, steering::OrderKind::kDrain);
  return state;
}

nlohmann::json DrainHandler::lifting_json(const std::vector<steering::Drain>& lifted,
                                          const std::vector<steering::Drain>& remaining) const {
  const steering::State state = backend_.engine().state(steady_now());
  return {{"lifted", orders_json(lifted, state)}, {"remaining", orders_json(remaining, state)}};
}

void DrainHandler::preview(nlohmann::json body, std::function<nlohmann::json()> forecast) {
  checker_->ask(
      [shown = std::move(body), work_out = std::move(forecast)]() mutable {
        shown["forecast"] = work_out();
        return json_reply(http_status::kOk, shown);
      },
      [this](Reply reply) { finish(std::move(reply)); });
}

void DrainHandler::commit(store::DrainChange change, Reply reply) {
  const Job& job = jobs_.front();
  change.reach = job.reach();
  change.receipt = job.writer.receipt(reply, steady_now());
  const std::vector<store::HistoryEntry> history = change.history;
  drain_store_.commit(std::move(change), [this, history, reply = std::move(reply)](
                                             const Result<store::Commit>& outcome) {
    if (!outcome) return finish(store_failure(outcome.error()));
    if (*outcome == store::Commit::kOutdated) return begin();
    for (const store::HistoryEntry& entry : history) store::log_entry(LogLevel::kInfo, entry);
    finish(reply);
  });
}

// Looking for what a mistyped name may have meant takes too long for the control loop.
void DrainHandler::refuse(std::function<Reply(const model::Model&)> word) {
  checker_->ask([word = std::move(word), model = backend_.state().model] { return word(*model); },
                [this](Reply reply) { finish(std::move(reply)); });
}

void DrainHandler::finish(Reply reply) {
  jobs_.front().respond(std::move(reply));
  jobs_.pop_front();
  if (!jobs_.empty()) begin();
}

}  // namespace gslb::admin
