#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "server/steering/table.h"

namespace gslb::steering {

// Why an endpoint will not take a client.
enum class Obstacle : uint8_t {
  kNone,
  kStrictRule,
  kDrained,
  kUnprobed,
  kEjected,
  kDown,
  kStandby,
  kPartialDrain,
  kSlowStart,
  kLoad,
};

enum class Method : uint8_t {
  kOnlyChoice,
  kInOrder,  // The first in the client's order with no obstacle.
  kByWeight,
  kSpread,       // Its first choice refused it, and the overflow is being spread by capacity.
  kNoneAdmits,   // Every region refused it: it stays at home, or else they share such clients.
  kAllDownRule,  // `all_down` gave the fallback addresses, or SERVFAIL.
};

enum class LocatedBy : uint8_t { kNothing, kSubnet, kResolver };

// How one decision came about. Its pointers are into the table that made it.
struct Trace {
  struct Step {
    const Candidate* candidate;
    Obstacle obstacle;
  };

  Decision decision;
  Method method = Method::kInOrder;
  bool all_down = false;  // Nothing that this client may use is healthy.
  bool hashed = false;    // The subnet's hash took part.
  LocatedBy located_by = LocatedBy::kNothing;
  model::MatchedRules rules;
  const Candidate* home = nullptr;  // The one that it would have had, if that is shedding it.
  std::vector<Step> steps;  // Each endpoint of the family, in the client's order of preference.
};

}  // namespace gslb::steering
