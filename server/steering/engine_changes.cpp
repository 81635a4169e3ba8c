// How the Engine follows a change of the model.

#include <algorithm>

#include "server/steering/engine.h"

namespace gslb::steering {
namespace {

// Routes depend on no more of a region than this.
bool route_alike(const std::vector<model::Region>& a, const std::vector<model::Region>& b) {
  return std::ranges::equal(a, b, [](const model::Region& one, const model::Region& other) {
    return one.name == other.name && one.load.has_value() == other.load.has_value();
  });
}

// Which endpoint a hold is for depends on its service.
bool affects_a_hold(const model::Model& before, const model::Model& after,
                    const std::vector<Drain>& orders) {
  return std::ranges::any_of(orders, [&](const Drain& order) {
    return order.kind == OrderKind::kHold &&
           before.find_service(order.service) != after.find_service(order.service);
  });
}

}  // namespace

void Engine::adopt(std::shared_ptr<const model::Model> model, const EngineMemory& memory) {
  const std::shared_ptr<const model::Model> before = std::exchange(model_, std::move(model));
  const Health health_before = health();
  tracker_.set_model(model_, memory);
  pools_.resize(std::max<size_t>(pools_.size(), model_->pools.id_limit()));

  std::vector<const model::Service*> entering;
  std::vector<model::PoolId> left;
  model_->services.for_each_change(before->services,
                                   [&](const model::Service* was, const model::Service* is) {
                                     if (is != nullptr) entering.push_back(is);
                                     if (was == nullptr) return;
                                     withdraw(*was);
                                     left.push_back(was->pool->id);
                                   });
  if (table_ == nullptr || static_cast<const model::Globals&>(*before) != *model_) {
    adopt_globals(*before, memory);
  } else if (affects_a_hold(*before, *model_, drains_) ||
             affects_a_hold(*before, *model_, ended_drains_)) {
    drain_index_ = DrainIndex(*model_, drains_, ended_drains_);
  }
  for (const model::Service* service : entering) {
    const model::Pool& pool = *service->pool;
    // A shared pool's past is its own. Any other's is that of whatever its service had.
    const model::Pool* ancestor = pool.is_shared ? before->find_shared_pool(pool.name) : nullptr;
    if (ancestor == nullptr || !health_before.of(*ancestor).members) {
      const model::Service* was = before->find_service(service->name);
      ancestor = was != nullptr ? &*was->pool : nullptr;
    }
    enter(*service, {*before, health_before, ancestor, memory});
  }
  for (const model::PoolId id : left) {
    if (pools_[id].services.empty()) tracker_.untrack(id);
  }
  tracker_.drop_unused_targets();
  if (before->down_share != model_->down_share) outdate(tracker_.judge_all(now_, actions_.notices));
  lay_out_regions();
  actions_.table_changed = true;
}

void Engine::adopt_globals(const model::Model& before, const EngineMemory& memory) {
  loads_.configure(*model_, table_ == nullptr ? memory.loads : loads_.remember(), now_);
  next_table_.neighbours = std::make_shared<Neighbours>(rank_neighbours(model_->regions));
  drain_index_ = DrainIndex(*model_, drains_, ended_drains_);
  reach_outdated_ = true;
  if (route_alike(before.regions, model_->regions)) return;
  for (model::PoolId id = 0; id < pools_.size(); ++id) {
    drop_routes(id);
    outdated_.push_back(id);
  }
  serving_.assign(model_->regions.size(), {});
  const auto has_feed = [](const model::Region& region) { return region.load.has_value(); };
  reach_.reset();
  if (std::ranges::any_of(model_->regions, has_feed)) reach_.emplace(model_->regions.size());
}

void Engine::withdraw(const model::Service& service) {
  census_.remove(service);
  outdate(cname_links_.pools_naming(service));
  next_table_.routes.edit(service.id) = nullptr;
  const model::PoolId id = service.pool->id;
  PoolUse& use = pools_[id];
  use.services.erase(std::ranges::lower_bound(use.services, service.id));
  // A route for its own drains must not be kept, since nothing would keep that up to date.
  if (use.all_down || drain_index_.names(service.name)) outdated_.push_back(id);
  if (!use.services.empty()) return;
  if (use.all_down) tracker_.set_urgent(id, false, now_);
  cname_links_.remove(*service.pool);
  drop_routes(id);
  use = {};
}

// A change to a pool changes all its services, so the first of them to enter finds it unused.
void Engine::enter(const model::Service& service, const PreviousState& previous) {
  census_.add(service);
  const model::Pool& pool = *service.pool;
  PoolUse& use = pools_[pool.id];
  outdate(cname_links_.pools_naming(service));
  if (use.services.empty()) {
    tracker_.track(pool, previous, now_);
    cname_links_.add(pool);
  }
  use.services.insert(std::ranges::lower_bound(use.services, service.id), service.id);
  // A cname's route may need the health of a service that has yet to enter.
  if (use.routes.empty() || pool.is_alias() || route(service).is_all_down() != use.all_down) {
    outdated_.push_back(pool.id);
  }
}

void Engine::lay_out_regions() {
  if (reach_) loads_.set_layouts(census_.lay_out(model_->regions.size()));
}

}  // namespace gslb::steering
