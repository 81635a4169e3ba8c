#include "probes/health/health_monitor.h"

#include <algorithm>

#include "base/check.h"

namespace gslb::probes {
namespace {

// Timers and threads are this late now and then on a machine that is keeping up.
constexpr Duration kOrdinaryLateness = 250ms;

// With this many checks one is always about to be due, so orders go out in batches.
constexpr size_t kManyChecks = 1000;
constexpr Duration kBetweenBatches = 10ms;

Breaker adopt(const CheckDefinition& definition, Time now) {
  Breaker breaker = definition.inherited.value_or(Breaker{});
  const bool of_another_check = breaker.check != 0 && breaker.check != definition.id;
  const Duration longest_wait = of_another_check ? 0s : definition.check->probe.timing.max_cooldown;
  if (of_another_check) {
    breaker.trips = 0;
    breaker.timed_out = false;
  }
  breaker.streak = 0;
  breaker.retry_at = std::min(breaker.retry_at, now + longest_wait);
  breaker.check = definition.id;
  return breaker;
}

}  // namespace

ProbePurpose HealthMonitor::Entry::purpose() const {
  if (status.breaker.down()) return ProbePurpose::kTryRecovery;
  return status.breaker.wavering() ? ProbePurpose::kConfirmFailure : ProbePurpose::kRoutine;
}

HealthMonitor::HealthMonitor(uint64_t seed) : random_(seed), phase_salt_(random_.next()) {}

void HealthMonitor::add(const CheckDefinition& definition, Time now) {
  const auto [place, is_new] = entries_.try_emplace(definition.id);
  CHECK(is_new);
  Entry& entry = place->second;
  entry.check = definition.check;
  entry.group = definition.group;
  entry.status.breaker = adopt(definition, now);
  if (entry.status.breaker.down()) entry.status.failing_since = entry.status.breaker.since;
  entry.started_at = now - entry.timing().interval;
  waiting_.set(definition.id, now);
  budgets_[entry.group].add(entry.timing());
  ++unprobed_;
}

void HealthMonitor::set_group(CheckId id, uint32_t group) {
  Entry& entry = entries_.at(id);
  budgets_[group].add(entry.timing());
  leave_group(entry);
  entry.group = group;
}

void HealthMonitor::remove(CheckId id) {
  const auto removed = entries_.extract(id);
  if (!removed) return;
  if (!removed.mapped().status.last_result) --unprobed_;
  leave_group(removed.mapped());
  waiting_.remove(id);
  running_.remove(id);
}

void HealthMonitor::leave_group(const Entry& entry) {
  RetryBudget& budget = budgets_.at(entry.group);
  budget.remove(entry.timing());
  if (!budget.has_checks()) budgets_.erase(entry.group);
}

std::vector<ProbeOrder> HealthMonitor::take_due(Time now) {
  std::vector<ProbeOrder> orders;
  while (const auto due = waiting_.pop_due(now)) {
    const auto [due_at, id] = *due;
    Entry& entry = entries_.at(id);
    if (!may_start(entry, now)) {
      waiting_.set(id, entry.started_at + entry.timing().interval);
      continue;
    }
    start(id, entry, due_at, now);
    orders.push_back({id, entry.check, entry.group, entry.purpose()});
  }
  return orders;
}

void HealthMonitor::note_started(std::span<const ProbeOrder> orders, Time now) {
  for (const ProbeOrder& order : orders) {
    const std::optional<Time> due_at = waiting_.remove(order.id);
    if (!due_at) continue;
    Entry& entry = entries_.at(order.id);
    may_start(entry, now);  // It has started, and only the budget needs to know.
    start(order.id, entry, std::min(*due_at, now), now);
  }
}

void HealthMonitor::excuse_delay(Time now) {
  while (const auto due = waiting_.pop_due(now - Duration(1))) waiting_.set(due->second, now);
}

void HealthMonitor::start(CheckId id, Entry& entry, Time due_at, Time now) {
  entry.due_at = due_at;
  entry.started_at = now;
  running_.set(id, due_at + entry.timing().timeout);
  ordered_at_ = now;
}

// Whatever would probe an endpoint more often than its interval is a retry.
bool HealthMonitor::may_start(Entry& entry, Time now) {
  entry.confirming = false;
  const Breaker& breaker = entry.status.breaker;
  const bool routine = breaker.up() && !breaker.wavering();
  if (routine || now >= entry.started_at + entry.timing().interval) return true;
  entry.confirming = breaker.wavering();
  return budgets_.at(entry.group).try_spend(entry.purpose(), now);
}

Time HealthMonitor::next_deadline() const {
  if (entries_.size() < kManyChecks) return waiting_.earliest();
  return std::max(waiting_.earliest(), ordered_at_ + kBetweenBatches);
}

void HealthMonitor::record(const ProbeResult& result, Time now) {
  if (!running_.remove(result.id)) return;
  Entry& entry = entries_.at(result.id);
  entry.started_at = std::min(entry.started_at + result.waited, now);
  // First probes are all due at once, so some are bound to wait.
  if (entry.status.last_result) {
    lateness_.note(now - entry.due_at - std::min(result.latency, entry.timing().timeout), now);
  }
  Time earliest = now;
  if (result.verdict == Verdict::kInconclusive) {
    entry.status.obstacle = result.cause;
    earliest = std::max(now, entry.started_at + entry.timing().recheck);
    // The reserve is just enough for each check, and this one has yet to get its answer.
    if (entry.confirming) budgets_.at(entry.group).refund();
  } else {
    judge(entry, result, now);
  }
  waiting_.set(result.id, std::max(next_probe(result.id, entry), earliest));
}

void HealthMonitor::judge(Entry& entry, const ProbeResult& result, Time now) {
  CheckStatus& status = entry.status;
  ProbeTiming timing = entry.timing();
  if (!status.last_result) {
    timing.fall = 1;
    --unprobed_;
  }
  const Observation seen{.passed = result.verdict == Verdict::kPassed,
                         .retry_after = result.retry_after,
                         .urgent = entry.urgent,
                         .jitter = random_.unit()};
  entry.paused_until = now + requested_pause(status.breaker, seen, timing);
  status.breaker = step(status.breaker, seen, timing, now);
  status.last_result = now;
  status.latency = result.latency;
  status.obstacle.clear();
  if (!seen.passed) {
    status.cause = result.cause;
    status.breaker.timed_out = result.latency >= timing.timeout / 2;
    status.failing_since = status.failing_since.value_or(now);
  } else if (status.breaker.up()) {
    status.failing_since.reset();
    status.cause.clear();
    status.breaker.timed_out = false;
  }
}

Time HealthMonitor::next_probe(CheckId id, const Entry& entry) const {
  const Breaker& breaker = entry.status.breaker;
  if (breaker.state == BreakerState::kOpen) return breaker.retry_at;
  if (!breaker.up() || breaker.wavering()) return entry.started_at + entry.timing().recheck;
  return next_slot(entry.started_at, entry.timing().interval,
                   to_unit_interval(mix(id ^ phase_salt_)));
}

void HealthMonitor::set_urgent(CheckId id, bool urgent, Time now) {
  const auto found = entries_.find(id);
  if (found == entries_.end()) return;
  Entry& entry = found->second;
  Breaker& breaker = entry.status.breaker;
  const bool was_urgent = std::exchange(entry.urgent, urgent);
  if (!urgent || was_urgent || breaker.state != BreakerState::kOpen) return;

  const Time soon = now + cooldown_after(1, entry.timing(), random_.unit());
  breaker.retry_at = std::min(breaker.retry_at, std::max(soon, entry.paused_until));
  if (const auto due = waiting_.remove(id)) waiting_.set(id, std::min(*due, breaker.retry_at));
}

void HealthMonitor::hasten(CheckId id, Time now) {
  Entry& entry = entries_.at(id);
  const Breaker& breaker = entry.status.breaker;
  if (!breaker.up() || breaker.wavering()) return;
  if (now < entry.hastened_at + entry.timing().interval) return;
  if (const auto due = waiting_.remove(id)) {
    waiting_.set(id, std::min(*due, now));
    entry.hastened_at = now;
  }
}

const CheckStatus* HealthMonitor::status(CheckId id) const {
  const auto found = entries_.find(id);
  return found == entries_.end() ? nullptr : &found->second.status;
}

bool HealthMonitor::all_probed() const { return unprobed_ == 0; }

Duration HealthMonitor::lag(Time now) const {
  const Time oldest = std::min({waiting_.earliest(), running_.earliest(), now});
  const Duration worst = std::max(now - oldest, lateness_.at(now));
  return worst > kOrdinaryLateness ? worst : Duration{};
}

}  // namespace gslb::probes
