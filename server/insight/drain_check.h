#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/insight/server_state.h"

namespace gslb::insight {

// Each entry is a sentence for the operator.
struct DrainVerdict {
  std::vector<std::string> objections;  // Any of these refuses a drain that is not forced.
  std::vector<std::string> warnings;
};

// Judges a drain that is not yet among the state's, together with those that overlap it in
// time. Its names must be the model's own. With load feeds it takes as long as what_if_lost().
DrainVerdict check_drain(const ServerState& state, const steering::Drain& drain);

// Passes over the services once for each region that is drained whole, however many drains it has.
class Departures {
 public:
  explicit Departures(const model::Model& model) : model_(model) {}

  // When the last answer that the drain would have changed expires from caches that honour TTLs.
  Time clients_gone_at(const steering::Drain& drain);

 private:
  struct Ttls {
    std::chrono::seconds ttl{};
    std::chrono::seconds min_ttl{};
  };

  // Of the services that it covers, if there are any.
  std::optional<Ttls> longest_ttls(const steering::Drain& drain);

  const model::Model& model_;
  std::map<geo::RegionId, std::optional<Ttls>> by_region_;
};

}  // namespace gslb::insight
