#include "server/admin/server_view.h"

namespace gslb {

double ServerView::target(RegionId id) const {
  return loads[id].target > 0 ? loads[id].target : model->regions[id].load->target;
}

std::vector<Drain> unexpired(std::vector<Drain> drains, Time now) {
  std::erase_if(drains, [now](const Drain& drain) { return drain.expired(now); });
  return drains;
}

}  // namespace gslb
