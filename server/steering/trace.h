#pragma once

#include <cstdint>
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
  kHeld,
  kUnresolved,
  kMaxShare,
  // These three are in order of how nearly it would.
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
  kSeveral,      // `answers` took more than one.
  kExcess,       // Its region is or has been swamped, and no other has room for it.
};

enum class LocatedBy : uint8_t { kNothing, kSubnet, kResolver };

// How one decision came about. Its pointers are into the table that made it.
struct Trace {
  struct Step {
    const Candidate* candidate;  // A leaf.
    Obstacle obstacle;
  };
  // The choice within one pool.
  struct Level {
    const Route* route;
    Method method;
    LocatedBy located_by;
    model::MatchedRules rules;
    const Candidate* chosen;     // Null when all_down decided.
    const Candidate* favourite;  // The first in the client's order.
    const Candidate* home;       // The one that it would have had, if that is shedding it.
  };

  Decision decision;
  std::vector<const Candidate*> given;  // The leaves in the answer.
  std::vector<Level> levels;            // From the service's pool down to the first of those.
  bool all_down = false;                // Nothing that this client may use is healthy.
  bool hashed = false;                  // The subnet's hash took part.
  bool caps_lifted = false;             // Nothing else was healthy, so max_share gave way.
  std::vector<Step> steps;  // Each endpoint of the family, in the client's order of preference.
};

}  // namespace gslb::steering
