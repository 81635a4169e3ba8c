#pragma once

#include <optional>
#include <string_view>

#include "tools/ttl/model/failover.h"

namespace gslb::ttl {

// This share of traffic is to have left by the deadline. A share of 1 asks for the worst case.
struct Objective {
  Duration deadline{};
  double share = 0.99;
};

bool meets(const Conditions& conditions, const Objective& objective);

// In whole seconds, from 1 to kLongestTtl. The TTL in `conditions` plays no part.
std::optional<std::chrono::seconds> largest_ttl(Conditions conditions, const Objective& objective);

// What does most to make these conditions miss the objective.
std::string_view limiting_term(const Conditions& conditions, const Objective& objective);

}  // namespace gslb::ttl
