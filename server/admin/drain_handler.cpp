#include "server/admin/drain_handler.h"

#include <algorithm>

#include "base/text.h"
#include "server/admin/json_forms.h"

namespace gslb::admin {
namespace {

constexpr int kMostAttempts = 8;
constexpr Duration kExpiryPeriod = 1s;
constexpr Duration kExpiryRetryDelay = 30s;

store::HistoryEntry entry_about(const steering::Drain& drain, std::string_view kind,
                                std::string message, const std::string& actor, Time at) {
  store::HistoryEntry entry = store::history_entry(at, kind, std::move(message), actor);
  entry.region = drain.region;
  entry.service = drain.service;
  entry.endpoint = drain.endpoint;
  return entry;
}

// An operator who sends 10% after 50% may expect the second to replace the first.
void warn_of_stronger(const steering::Drain& drain, const std::vector<steering::Drain>& others,
                      std::vector<std::string>& warnings) {
  const auto stronger = std::ranges::find_if(others, [&](const steering::Drain& other) {
    return DrainScope::of(other) == DrainScope::of(drain) && other.percent >= drain.percent &&
           other.starts_at <= drain.starts_at && !other.expired(drain.starts_at);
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
  (2 * ahead.size() > skews.size() ? verdict.objections : verdict.warnings)
      .push_back(fmt::format(
          "by the clock of {} the drain is already over: correct the clocks, or give it no end",
          join(ahead, ", ")));
}

// A node whose clock is fast must not clear away a drain that the others still obey.
Time by_slowest_clock(Time now, const store::ClockSkews& skews) {
  Time slowest = now;
  for (const auto& [node, skew] : skews) slowest = std::min(slowest, skew ? now + *skew : Time());
  return slowest;
}

Reply nothing_to_lift(const LiftOrder& order, const std::vector<steering::Drain>& drains,
                      const model::Model& model) {
  const auto shared = std::ranges::find_if(
      drains, [&](const steering::Drain& drain) { return order.lifts(drain); });
  if (shared != drains.end()) {
    return error_reply(
        http_status::kConflict,
        fmt::format("drain {} is not a local one; lift it without --local", shared->id));
  }
  if (!order.id.empty()) {
    return error_reply(http_status::kNotFound, fmt::format("there is no drain \"{}\"", order.id));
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
                     fmt::format("there is no drain of {}{}{}", order.scope.to_string(),
                                 near.empty() ? "" : " as such, only of ", join(near, ", ")));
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
      expiry_timer_(loop, [this] { look_for_expired(); }),
      checker_(loop) {
  expiry_timer_.start(kExpiryPeriod);
}

void DrainHandler::submit(DrainOrder order, Writer writer, Respond respond) {
  enqueue({std::move(order), std::move(writer), std::move(respond)});
}

void DrainHandler::submit(LiftOrder order, Writer writer, Respond respond) {
  enqueue({std::move(order), std::move(writer), std::move(respond)});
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
  enqueue({.order = Expiry{expired->local ? store::Reach::kLocal : store::Reach::kEverywhere},
           .respond = [this](const Reply& reply) {
             expiry_timer_.start(reply.status == http_status::kOk ? kExpiryPeriod
                                                                  : kExpiryRetryDelay);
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
  if (page.drains.size() >= kMaxDrains) {
    return finish(error_reply(http_status::kUnprocessable,
                              fmt::format("there are {} drains, which is the limit", kMaxDrains)));
  }
  insight::ServerState state = backend_.state();
  state.drains = page.drains;
  const steering::Drain draft = order.make_drain({}, state.now);
  checker_.ask([draft, state = std::move(state)] { return insight::check_drain(state, draft); },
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
  warn_of_stronger(drain, page.drains, verdict.warnings);

  nlohmann::json body = drain_json(drain, backend_.engine().model(), now);
  body["objections"] = verdict.objections;
  body["warnings"] = verdict.warnings;
  const std::string message =
      fmt::format("{} drain {} of {}", verdict.objections.empty() ? "added" : "forced", drain.id,
                  describe(drain));
  commit({.revision = page.revision,
          .added = {drain},
          .history = {entry_about(drain, "drain", message, drain.actor, now)}},
         json_reply(http_status::kCreated, body));
}

void DrainHandler::decide(const LiftOrder& order, const store::StoredDrains& page) {
  const model::Model& model = backend_.engine().model();
  const Time now = steady_now();
  store::DrainChange change{.revision = page.revision};
  std::vector<steering::Drain> others;
  for (const steering::Drain& drain : page.drains) {
    const bool lifted = order.lifts(drain) && (drain.local || order.reach != store::Reach::kLocal);
    if (!drain.expired(now)) (lifted ? change.removed : others).push_back(drain);
  }
  if (change.removed.empty()) return refuse(std::bind_front(nothing_to_lift, order, others));

  for (const steering::Drain& drain : change.removed) {
    const std::string message = fmt::format("lifted drain {} of {}", drain.id, describe(drain));
    change.history.push_back(
        entry_about(drain, "undrain", message, jobs_.front().writer.actor, now));
  }
  std::erase_if(others, [&](const steering::Drain& drain) {
    return drain.region != change.removed.front().region;
  });
  Reply reply = json_reply(http_status::kOk, {{"lifted", drains_json(change.removed, model, now)},
                                              {"remaining", drains_json(others, model, now)}});
  commit(std::move(change), std::move(reply));
}

void DrainHandler::decide(Expiry expiry, const store::StoredDrains& page) {
  const bool local = expiry.reach == store::Reach::kLocal;
  const Time now = local ? steady_now() : by_slowest_clock(steady_now(), page.skews);
  store::DrainChange change{.revision = page.revision};
  for (const steering::Drain& drain : page.drains) {
    if (!drain.expired(now) || drain.local != local) continue;
    const std::string message = fmt::format("expired: drain {} of {}", drain.id, describe(drain));
    change.removed.push_back(drain);
    change.history.push_back(entry_about(drain, "drain_expired", message, {}, *drain.ends_at));
  }
  if (change.removed.empty()) return finish({});
  commit(std::move(change), {});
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
  checker_.ask([word = std::move(word), model = backend_.state().model] { return word(*model); },
               [this](Reply reply) { finish(std::move(reply)); });
}

void DrainHandler::finish(Reply reply) {
  jobs_.front().respond(std::move(reply));
  jobs_.pop_front();
  if (!jobs_.empty()) begin();
}

}  // namespace gslb::admin
