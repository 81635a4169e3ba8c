#include "server/steering/reach.h"

namespace gslb::steering {

void ReachCounter::count(Usage usage, int change) {
  const auto entry = usages_.try_emplace(std::move(usage)).first;
  auto& [counted, pools] = *entry;
  const bool is_new = pools == 0;
  pools += change;
  if (!is_new && pools > 0) return;

  for (const geo::RegionId down : counted.down) {
    regions_[down].failing += change;
    for (const geo::RegionId to : counted.serving) regions_[to].shared_with[down] += change;
  }
  for (const geo::RegionId from : counted.serving) {
    if (counted.probed) regions_[from].passing += change;
    for (const geo::RegionId to : counted.serving) regions_[from].shared_with[to] += change;
  }
  if (pools == 0) usages_.erase(entry);
}

ReachByRegion ReachCounter::reach() const {
  ReachByRegion reach(regions_.size());
  for (geo::RegionId to = 0; to < static_cast<geo::RegionId>(regions_.size()); ++to) {
    // A service without a probe is no proof of life in a region where every probe fails.
    if (regions_[to].failing > 0 && regions_[to].passing == 0) continue;
    for (size_t from = 0; from < regions_.size(); ++from) {
      if (from != to && regions_[to].shared_with[from] > 0) reach[from].push_back(to);
    }
  }
  return reach;
}

}  // namespace gslb::steering
