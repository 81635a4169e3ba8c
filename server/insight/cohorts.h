#pragma once

#include <span>
#include <vector>

#include "server/steering/drain.h"

namespace gslb {

// Services that steer alike, so that what is found for the first holds for all. Never empty.
using Cohort = std::vector<const Service*>;

// The users of a pool are one cohort, but for each that one of the drains names.
std::vector<Cohort> find_cohorts(const Model& model, std::span<const Drain> drains,
                                 std::span<const Drain> more_drains = {});

}  // namespace gslb
