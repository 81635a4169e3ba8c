#pragma once

#include <span>
#include <vector>

#include "server/steering/load_controller.h"
#include "server/steering/plan.h"
#include "server/steering/table.h"

// The plan as seen from its regions.
namespace gslb {

struct RegionLayout {
  std::vector<ServiceId> services;  // Those with an endpoint here, shortest TTL first.
  Priorities priorities;
  // Equal for regions that can pass load to each other, directly or through a third.
  RegionId group = 0;
};

// By RegionId.
std::vector<RegionLayout> lay_out_regions(const Plan& plan);

Neighbours rank_neighbours(const Plan& plan);

// The TTL behind the region's median answer, which one odd service cannot pull far as it would a
// mean. `answers` is by ServiceId; when it is empty each service counts once.
Duration typical_ttl(const Plan& plan, const RegionLayout& region, std::span<const double> answers);

}  // namespace gslb
