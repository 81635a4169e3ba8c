#pragma once

#include <span>
#include <vector>

#include "server/steering/drain.h"

namespace gslb::insight {

// Services that steer alike, so that what is found for the first holds for all. Never empty.
using Cohort = std::vector<const model::Service*>;

// The users of a pool are one cohort, but for each that one of the drains names.
std::vector<Cohort> find_cohorts(const model::Model& model, std::span<const steering::Drain> drains,
                                 std::span<const steering::Drain> more_drains = {});

}  // namespace gslb::insight
