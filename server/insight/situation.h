#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "server/query/catalog.h"
#include "server/steering/state.h"

namespace gslb {

// What a server believes at one moment. It is a copy, so any thread may study it at leisure.
struct Situation : SteeringState {
  // `state` must be of the catalog's model.
  Situation(std::shared_ptr<const Catalog> served, SteeringState state)
      : SteeringState(std::move(state)), catalog(std::move(served)) {}

  // With every endpoint healthy, and neither drains nor load.
  static Situation at_rest(const std::shared_ptr<const Catalog>& catalog, Time now) {
    Situation situation(catalog, SteeringState::at_rest(catalog->model, now));
    situation.presumed_healthy = true;
    return situation;
  }

  [[nodiscard]] const Atlas& atlas() const { return *catalog->atlas; }
  [[nodiscard]] Snapshot snapshot() const { return {catalog, table}; }

  std::shared_ptr<const Catalog> catalog;
  std::vector<std::string> fleet_warnings;
  bool presumed_healthy = false;  // It comes from a configuration, and not from a server.
  // The answers so far, by which a region's load is divided among its services. Without these two
  // they count alike.
  std::function<uint64_t(const Pool&, EndpointId)> answers_naming;
  std::function<uint64_t(const Service&)> answers_for;
};

}  // namespace gslb
