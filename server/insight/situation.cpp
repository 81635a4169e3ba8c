#include "server/insight/situation.h"

namespace gslb {
namespace {

// It only spaces out probes, and these engines run none.
constexpr uint64_t kAnySeed = 0;

std::shared_ptr<const Plan> without_probes(Plan plan) {
  for (Service& service : plan.services) service.probe.reset();
  return std::make_shared<const Plan>(std::move(plan));
}

// In a fleet, answers go by the nodes' verdict, which this node's own breaker may contradict.
void note_health(Situation& situation, const std::string& key, const CheckStatus& own,
                 Condition verdict) {
  if (!own.cause.empty()) situation.probe_failures[key] = own.cause;
  if (verdict == Condition::kUp && !own.breaker.up()) {
    situation.memory.health[key] = {.state = BreakerState::kClosed};
  } else if (verdict == Condition::kDown && !own.breaker.down()) {
    situation.memory.health[key] = {.state = BreakerState::kOpen};
    situation.probe_failures[key] = "other nameservers say so";
  }
}

}  // namespace

Situation Situation::observe(std::shared_ptr<const Catalog> catalog, const Engine& engine,
                             Time now) {
  Situation situation{
      .snapshot = {std::move(catalog), engine.table()}, .memory = engine.remember(), .now = now};
  const EndpointHealth& health = engine.health();
  for (ServiceId id = 0; id < engine.plan().services.size(); ++id) {
    for (const Member& member : health.members(id)) {
      const std::string key = member_key(engine.plan(), id, member);
      note_health(situation, key, health.status(member), health.condition(member));
      const Tally votes = health.votes(member);
      const int own = health.own_vote(member) == Vote::kAbstain ? 0 : 1;
      if (votes.total() > own) situation.votes[key] = votes;
    }
  }
  return situation;
}

Situation Situation::at_rest(std::shared_ptr<const Catalog> catalog, Time now) {
  const Engine engine(without_probes(*catalog->plan), kAnySeed, now);
  return {.snapshot = {std::move(catalog), engine.table()}, .now = now, .presumed_healthy = true};
}

std::shared_ptr<const SteeringTable> Situation::table_with(std::vector<Drain> drains) const {
  for (Drain& drain : drains) {
    drain.starts_at = now;
    drain.ramp = {};
    drain.ends_at.reset();
  }
  const auto engine_plan = presumed_healthy ? without_probes(plan()) : snapshot.catalog->plan;
  return Engine(engine_plan, kAnySeed, now, {memory.health, memory.loads, std::move(drains)})
      .table();
}

}  // namespace gslb
