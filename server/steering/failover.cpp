#include "server/steering/failover.h"

#include <algorithm>
#include <map>

#include "server/model/failback.h"
#include "server/steering/family_pool.h"

namespace gslb::steering {
namespace {

bool is_out(const Standing& standing) { return standing.condition > Condition::kUnprobed; }

// An endpoint, or a pool that is held as a whole.
struct Rung {
  Leaves leaves;
  Standing standing;
};

// What some clients fail over among in one family, through any nested failovers.
class Ladder {
 public:
  Ladder(const model::Pool& pool, const Route& route, Family family, const model::LeafSet& open)
      : family_(family), open_(open) {
    add_level(pool, route, {});
  }

  // In order of preference.
  [[nodiscard]] const std::vector<Rung>& rungs() const { return rungs_; }

 private:
  void add_level(const model::Pool& pool, const Route& route, Standing outer) {
    std::map<const Route*, const model::Pool*> settings;
    for (auto next = route.nested.begin(); const auto& inner : pool.nested) {
      if (inner) settings[(next++)->get()] = inner.get();
    }
    outer.standby = false;
    for (const bool standby : {false, true}) {
      for (const Candidate& one : route.pool(family_).candidates) {
        if (one.standing.standby != standby) continue;
        const Standing standing = outer.around(one.standing);
        if (one.nested != nullptr && model::failback_reaches_into(*settings[one.nested])) {
          add_level(*settings[one.nested], *one.nested, standing);
        } else {
          add_rung(one, standing);
        }
      }
    }
  }

  void add_rung(const Candidate& candidate, Standing standing) {
    Leaves leaves = leaves_of(candidate, family_);
    const size_t barred =
        std::erase_if(leaves, [&](const Candidate& leaf) { return !open_[leaf.answer.endpoint]; });
    if (leaves.empty()) return;
    if (barred > 0) {
      standing = standing.around(*best_within(candidate.nested->pool(family_), open_));
    }
    rungs_.push_back({std::move(leaves), standing});
  }

  Family family_;
  const model::LeafSet& open_;
  std::vector<Rung> rungs_;
};

Time came_up_at(const State& state, const model::Service& service, const Candidate& leaf) {
  const model::Endpoint& endpoint = service.pool->endpoints[leaf.answer.endpoint];
  Time latest = state.health.regions[endpoint.region].back_at;
  bool all_pass = true;
  for (const Member& member : state.health.members(*service.pool, leaf.answer.endpoint)) {
    const Target& target = state.health.target(member);
    all_pass &= target.record.condition == Condition::kUp;
    // A new address is not yet probed, but has the past of the one that it replaced.
    if (target.record.last_known != Condition::kUp) continue;
    // The record forgets an old return at a restart, and has none from before this node started.
    latest = std::max({latest, target.record.back_at, target.status.breaker.since});
  }
  if (const model::Service* named = state.model->find_service(endpoint.cname)) {
    for (const HealthRecord& whole : state.health.of(*named->pool).families) {
      latest = std::max(latest, whole.back_at);
    }
  }
  if (all_pass || !leaf.forced_up) return latest;
  for (const Drain& order : state.overrides) {
    if (order.kind == OrderKind::kForceUp && order.covers(*state.model, service.name, endpoint)) {
      latest = std::max(latest, order.starts_at);
    }
  }
  return latest;
}

std::optional<Time> up_since(const State& state, const model::Service& service, const Rung& rung) {
  std::optional<Time> since;
  for (const Candidate& leaf : rung.leaves) {
    if (is_out(rung.standing) || leaf.health != Condition::kUp) continue;
    since = std::max(since.value_or(Time()), came_up_at(state, service, leaf));
  }
  return since;
}

void weigh_choices(const State& state, const model::Service& service, std::span<const Rung> rungs,
                   std::vector<FailoverChoice>& choices) {
  if (rungs.empty()) return;
  const Rung& serving = *std::ranges::min_element(rungs, {}, &Rung::standing);
  const auto is_in_play = [](const Standing& one) { return !one.drained && !one.unresolved; };
  const bool has_moved = is_in_play(serving.standing) && !is_out(serving.standing);
  const bool none_is_free = std::ranges::all_of(
      rungs, [](const Rung& one) { return one.standing.held || is_out(one.standing); });
  for (const Rung& rung : rungs) {
    const bool is_lost =
        has_moved && &rung < &serving && is_in_play(rung.standing) && is_out(rung.standing);
    const bool is_passed_over = &rung > &serving && serving.standing.healthy();
    const std::optional<Time> since = up_since(state, service, rung);
    for (const Candidate& leaf : rung.leaves) {
      FailoverChoice& choice = choices[leaf.answer.endpoint];
      choice.is_lost |= is_lost;
      choice.is_passed_over &= is_passed_over;
      choice.is_last_resort &= is_passed_over || (&rung == &serving && none_is_free);
      choice.up_since = std::max(choice.up_since, since);
    }
  }
}

}  // namespace

bool has_exclusive_level(const model::Pool& pool) {
  bool any = false;
  pool.for_each_level([&](const model::Pool& level) { any |= level.exclusive; });
  return any;
}

std::vector<FailoverChoice> survey_failover(const State& state, const model::Service& service) {
  const Route& route = *state.table->routes[service.id];
  std::vector<model::Confinement> groups = confinements_of(*service.pool);
  groups.emplace_back().leaves.set();
  std::vector<FailoverChoice> choices(service.pool->endpoints.size());
  for (const model::Confinement& group : groups) {
    for (const Family family : kFamilies) {
      const Ladder ladder(*service.pool, route, family, group.leaves);
      weigh_choices(state, service, ladder.rungs(), choices);
    }
  }
  for (FailoverChoice& choice : choices) {
    if (choice.is_lost) choice.up_since.reset();
  }
  return choices;
}

Time last_loss_in(const State& state, const model::Pool& pool) {
  Time latest;
  for (const Member& member : state.health.members(pool)) {
    latest = std::max(latest, state.health.target(member).record.lost_at);
  }
  for (const geo::RegionId region : pool.regions) {
    latest = std::max(latest, state.health.regions[region].lost_at);
  }
  return latest;
}

}  // namespace gslb::steering
