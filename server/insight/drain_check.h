#pragma once

#include <string>
#include <vector>

#include "server/insight/situation.h"

namespace gslb {

// Each entry is a sentence for the operator.
struct DrainVerdict {
  std::vector<std::string> objections;  // Any of these refuses a drain that is not forced.
  std::vector<std::string> warnings;
};

// Judges a drain that is not yet among the situation's, together with those that overlap it in
// time. Its names must be the model's own. With load feeds it takes as long as what_if_lost().
DrainVerdict check_drain(const Situation& situation, const Drain& drain);

// When the last answer that the drain would have changed expires from caches that honour TTLs.
Time clients_gone_at(const Model& model, const Drain& drain);

}  // namespace gslb
