#include "server/admin/server_view.h"

namespace gslb {

ServerView ServerView::observe(std::shared_ptr<const Catalog> catalog, const Engine& engine,
                               Time now) {
  const EndpointHealth& health = engine.health();
  ServerView view{.now = now,
                  .catalog = std::move(catalog),
                  .table = engine.table(),
                  .drains = unexpired(engine.drains(), now),
                  .probe_lag = health.monitor().lag(now)};
  for (ServiceId id = 0; id < engine.plan().services.size(); ++id) {
    std::vector<CheckView>& checks = view.checks.emplace_back();
    for (const Member& member : health.members(id)) {
      checks.push_back(
          {member, health.status(member), health.condition(member), health.votes(member)});
    }
  }
  for (RegionId id = 0; id < static_cast<RegionId>(engine.plan().regions.size()); ++id) {
    view.loads.push_back(engine.loads()[id]);
  }
  return view;
}

double ServerView::target(RegionId id) const {
  return loads[id].target > 0 ? loads[id].target : plan().regions[id].load->target;
}

std::vector<Drain> unexpired(std::vector<Drain> drains, Time now) {
  std::erase_if(drains, [now](const Drain& drain) { return drain.expired(now); });
  return drains;
}

}  // namespace gslb
