#include "probes/health_monitor.h"

#include <algorithm>

namespace gslb {
namespace {

// Timers and threads are this late now and then on a machine that is keeping up.
constexpr Duration kOrdinaryLateness = 250ms;

Breaker adopt(Breaker inherited, const ProbeTiming& timing, Time now) {
  inherited.streak = 0;
  inherited.retry_at = std::min(inherited.retry_at, now + timing.max_cooldown);
  return inherited;
}

}  // namespace

HealthMonitor::HealthMonitor(uint64_t seed) : random_(seed), phase_salt_(random_.next()) {}

void HealthMonitor::reconcile(const std::vector<CheckDefinition>& checks, Time now) {
  auto former = std::exchange(entries_, {});
  unprobed_ = 0;
  for (const CheckDefinition& definition : checks) {
    const auto [place, is_first] = entries_.try_emplace(definition.id);
    if (!is_first) continue;
    Entry& entry = place->second;
    if (auto known = former.extract(definition.id)) {
      entry = std::move(known.mapped());
    } else {
      entry.status.breaker =
          adopt(definition.inherited.value_or(Breaker{}), definition.check->probe.timing, now);
      entry.started_at = now - definition.check->probe.timing.interval;
      waiting_.set(definition.id, now);
    }
    entry.check = definition.check;
    entry.group = definition.group;
    if (!entry.status.last_result) ++unprobed_;
  }
  for (const auto& [id, removed] : former) {
    waiting_.remove(id);
    running_.remove(id);
  }
  resize_budgets();
}

void HealthMonitor::resize_budgets() {
  std::unordered_map<uint32_t, std::vector<ProbeTiming>> groups;
  for (const auto& [id, entry] : entries_) groups[entry.group].push_back(entry.timing());
  std::erase_if(budgets_, [&](const auto& budget) { return !groups.contains(budget.first); });
  for (const auto& [group, timings] : groups) budgets_[group].resize(timings);
}

std::vector<ProbeOrder> HealthMonitor::take_due(Time now) {
  std::vector<ProbeOrder> orders;
  while (const auto id = waiting_.pop_due(now)) {
    Entry& entry = entries_.at(*id);
    if (!may_start(entry, now)) {
      waiting_.set(*id, entry.started_at + entry.timing().interval);
      continue;
    }
    entry.started_at = now;
    running_.set(*id, now + entry.timing().timeout);
    orders.push_back({*id, entry.check});
  }
  return orders;
}

// Whatever would probe an endpoint more often than its interval is a retry.
bool HealthMonitor::may_start(const Entry& entry, Time now) {
  const Breaker& breaker = entry.status.breaker;
  const bool routine = breaker.up() && !breaker.wavering();
  if (routine || now >= entry.started_at + entry.timing().interval) return true;
  using enum RetryBudget::Purpose;
  return budgets_.at(entry.group).try_spend(breaker.up() ? kConfirmFailure : kTryRecovery, now);
}

Time HealthMonitor::next_deadline() const { return waiting_.earliest(); }

void HealthMonitor::record(const ProbeResult& result, Time now) {
  if (!running_.remove(result.id)) return;
  Entry& entry = entries_.at(result.id);
  entry.started_at = std::min(entry.started_at + result.waited, now);
  if (result.verdict == Verdict::kInconclusive) {
    entry.status.obstacle = result.cause;
    waiting_.set(result.id,
                 std::max(next_probe(result.id, entry), entry.started_at + entry.timing().recheck));
    return;
  }
  judge(entry, result, now);
  waiting_.set(result.id, next_probe(result.id, entry));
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
  } else if (status.breaker.up()) {
    status.cause.clear();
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
  const Time oldest = std::min(waiting_.earliest(), running_.earliest());
  return oldest < now - kOrdinaryLateness ? now - oldest : Duration{};
}

}  // namespace gslb
