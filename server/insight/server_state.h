#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "server/query/catalog.h"
#include "server/steering/state.h"

namespace gslb::insight {

// What a server believes at one moment. It is a copy, so any thread may study it at leisure.
struct ServerState : steering::State {
  // `state` must be of the catalog's model.
  ServerState(std::shared_ptr<const query::Catalog> served, steering::State state)
      : steering::State(std::move(state)), catalog(std::move(served)) {}

  // With every endpoint healthy, and neither drains nor load.
  static ServerState at_rest(const std::shared_ptr<const query::Catalog>& catalog, Time now) {
    ServerState state(catalog, steering::State::at_rest(catalog->model, now));
    state.presumed_healthy = true;
    return state;
  }

  [[nodiscard]] const geo::Atlas& atlas() const { return *catalog->atlas; }
  [[nodiscard]] query::Snapshot snapshot() const { return {catalog, table}; }

  std::shared_ptr<const query::Catalog> catalog;
  std::vector<std::string> fleet_warnings;
  // Sentences on the Kubernetes objects that ask for a name. Unset offline.
  std::function<std::vector<std::string>(const std::string& name)> objects_behind;
  bool presumed_healthy = false;  // It comes from a configuration, and not from a server.
  // The answers so far, by which a region's load is divided among its services. Without these two
  // they count alike.
  std::function<uint64_t(const model::Pool&, model::EndpointId)> answers_naming;
  std::function<uint64_t(const model::Service&)> answers_for;
};

}  // namespace gslb::insight
