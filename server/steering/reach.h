#pragma once

#include <map>
#include <vector>

#include "geo/atlas.h"

namespace gslb::steering {

// By RegionId: the other regions to which some of its clients can be sent now, in order of id.
using ReachByRegion = std::vector<std::vector<geo::RegionId>>;

// Works that out from the pools, as they change one at a time.
class ReachCounter {
 public:
  // How one pool stands in one address family.
  struct Usage {
    std::vector<geo::RegionId> serving;  // Healthy, and not waiting as standbys.
    std::vector<geo::RegionId> down;
    bool probed = false;

    auto operator<=>(const Usage&) const = default;
  };

  explicit ReachCounter(size_t regions)
      : regions_(regions, {.shared_with = std::vector<int>(regions)}) {}

  // `change` is 1 to add it, and -1 to take it back.
  void count(Usage usage, int change);
  [[nodiscard]] ReachByRegion reach() const;

 private:
  // Counts of the distinct usages.
  struct Counts {
    int failing = 0;
    int passing = 0;
    std::vector<int> shared_with;  // By RegionId.
  };

  std::map<Usage, int> usages_;  // Most pools stand alike.
  std::vector<Counts> regions_;
};

}  // namespace gslb::steering
