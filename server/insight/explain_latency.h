#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <vector>

#include "geo/latency/map.h"
#include "server/insight/server_state.h"
#include "server/steering/trace.h"

namespace gslb::insight {

// What the latency map has to do with one client's ranking.
class LatencyExplainer {
 public:
  // `state` must outlive it. `by` is what located the client.
  LatencyExplainer(const ServerState& state, const steering::Client& client,
                   steering::LocatedBy by);

  // The strongest entry that applies; null if the client goes by distance.
  [[nodiscard]] const geo::MapEntry* entry() const {
    return entries_.empty() ? nullptr : entries_.back();
  }
  // The `latency` part of an explanation.
  [[nodiscard]] nlohmann::json to_json() const;

 private:
  void look_up(const IpAddress& address);
  [[nodiscard]] nlohmann::json entry_json(const geo::MapEntry& entry) const;

  const ServerState& state_;
  const geo::LatencyMap* map_;
  std::vector<const geo::MapEntry*> entries_;
};

}  // namespace gslb::insight
