// How the Engine keeps its routes up to date, and publishes them.

#include <algorithm>

#include "server/steering/engine.h"

namespace gslb::steering {
namespace {

ReachCounter::Usage usage_of(const FamilyPool& pool, bool probed) {
  ReachCounter::Usage usage{.probed = probed};
  for (const Candidate& candidate : pool.leaves()) {
    if (candidate.standing.condition == Condition::kDown) usage.down.push_back(candidate.region);
  }
  if (!pool.best.healthy()) return usage;
  for (const Candidate& candidate : pool.best_leaves()) usage.serving.push_back(candidate.region);
  return usage;
}

}  // namespace

void Engine::outdate(std::span<const model::PoolId> pools) {
  outdated_.insert(outdated_.end(), pools.begin(), pools.end());
}

void Engine::outdate_region(geo::RegionId region) {
  for (const model::Pool& pool : model_->pools) {
    if (std::ranges::binary_search(pool.regions, region)) outdated_.push_back(pool.id);
  }
}

void Engine::outdate_under(const Drain& drain) {
  if (drain.service.empty()) {
    if (const auto region = model_->find_region(drain.region)) outdate_region(*region);
  } else if (const model::Service* service = model_->find_service(drain.service)) {
    outdated_.push_back(service->pool->id);
  }
}

void Engine::rebuild_outdated() {
  if (outdated_.empty()) return;
  std::vector<bool> done(pools_.size());
  while (!outdated_.empty()) {
    for (const model::PoolId id : std::exchange(outdated_, {})) {
      if (!done[id] && !pools_[id].services.empty()) rebuild(id);
      done[id] = true;
    }
  }
}

void Engine::rebuild(model::PoolId id) {
  drop_routes(id);
  PoolUse& use = pools_[id];
  bool all_down = false;
  for (const model::ServiceId service : use.services) {
    all_down |= route(model_->services[service]).is_all_down();
    outdate(cname_links_.pools_naming(model_->services[service]));
  }
  const model::Pool& pool = model_->pools[id];
  const std::shared_ptr<const Route>& common = use.routes.common();
  next_table_.pool_routes.edit(id) = common;
  use.probed = !health().members(pool).empty();
  count_serving(use, +1);
  bool has_fallen = false;
  for (const Family family : kFamilies) {
    const bool is_down = common->pool(family).best.condition == Condition::kDown;
    has_fallen |= tracker_.set_all_down(pool, family, is_down, now_) && is_down;
  }
  set_all_down(pool, all_down);
  // That record is an input of the routes too. It ends the slow starts of endpoints that are still
  // healthy, as they can be in a pool that is short of its min_healthy.
  if (has_fallen && now_ < ramps_end_) rebuild(id);
}

const Route& Engine::route(const model::Service& service) {
  PoolUse& use = pools_[service.pool->id];
  const auto& found = next_table_.routes.edit(service.id) =
      use.routes.route_for(service, {*model_, health(), drain_index_, now_});
  use.good_until = std::min({use.good_until, found->good_until, use.routes.common()->good_until});
  next_route_change_ = std::min(next_route_change_, use.good_until);
  ramps_end_ = std::max(ramps_end_, found->ramps_end);
  actions_.table_changed = true;
  return *found;
}

void Engine::drop_routes(model::PoolId id) {
  PoolUse& use = pools_[id];
  if (use.routes.empty()) return;
  count_serving(use, -1);
  use.routes = {};
  use.good_until = kNever;
  next_table_.pool_routes.edit(id) = nullptr;
}

void Engine::set_all_down(const model::Pool& pool, bool all_down) {
  if (std::exchange(pools_[pool.id].all_down, all_down) == all_down) return;
  tracker_.set_urgent(pool.id, all_down, now_);
  if (!all_down) return;
  actions_.notices.push_back({.kind = Notice::Kind::kAllDown,
                              .message = pool.label() +
                                         " has no healthy endpoint left for some or all of its "
                                         "queries; all_down decides their answers",
                              .service = pool.is_shared ? "" : pool.name});
}

void Engine::count_serving(const PoolUse& use, int change) {
  reach_outdated_ = true;
  for (const FamilyPool& pool : use.routes.common()->pools) {
    if (reach_) reach_->count(usage_of(pool, use.probed), change);
    for (const Candidate& candidate : pool.leaves()) {
      Serving& region = serving_[candidate.region];
      if (candidate.standing.healthy()) {
        if (region.healthy == 0) region.slow_start = candidate.slow_start();
        region.healthy += change;
      } else if (!candidate.standing.drained &&
                 candidate.standing.condition == Condition::kUnprobed) {
        region.unprobed += change;
      } else if (!candidate.standing.drained) {
        region.failed += change;
      }
    }
  }
}

void Engine::publish() {
  next_table_.now = now_;
  for (geo::RegionId id = 0; id < static_cast<geo::RegionId>(serving_.size()); ++id) {
    // A region is not lost while its new addresses wait for their first probes.
    const bool live = serving_[id].healthy > 0 || (loads_[id].live && serving_[id].unprobed > 0);
    actions_.own_view_changed |= live != loads_[id].live;
    const Presence out = serving_[id].failed > 0 ? Presence::kFailed : Presence::kAbsent;
    loads_.set_presence(id, live ? Presence::kLive : out, serving_[id].slow_start, now_);
    ramps_end_ = std::max(ramps_end_, loads_[id].spread.end());
  }
  if (std::exchange(reach_outdated_, false) && reach_) loads_.set_reach(reach_->reach());
  next_table_.regions = loads_.take_gates(now_);
  table_ = std::make_shared<const Table>(next_table_);
}

}  // namespace gslb::steering
