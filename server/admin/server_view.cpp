#include "server/admin/server_view.h"

namespace gslb::admin {

double ServerView::target(geo::RegionId id) const {
  return loads[id].target > 0 ? loads[id].target : model->regions[id].load->target;
}

std::vector<steering::Drain> unexpired(std::vector<steering::Drain> drains, Time now) {
  std::erase_if(drains, [now](const steering::Drain& drain) { return drain.expired(now); });
  return drains;
}

}  // namespace gslb::admin
