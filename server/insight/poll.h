#pragma once

#include <span>
#include <vector>

#include "server/insight/audience.h"
#include "server/insight/flows.h"

namespace gslb::insight {

// What becomes of one service's clients, in one family, when `before` gives way to `after`.
struct PollQuestion {
  const geo::Atlas& atlas;
  const steering::Table& before;
  const steering::Table& after;
  const model::Service& service;
  Family family;
  std::span<const SampleClient> audience;
  size_t effort;  // About how many times an endpoint may be weighed for a client.
  // Polls that can afford only part of the audience take another part in each round, so that their
  // errors cancel out.
  size_t round;
};

// Endpoints of one region that fare alike, and so have their sample clients in common.
struct Clientele {
  geo::RegionId region = 0;
  std::vector<model::EndpointId> endpoints;
  Flows leaving;  // As shares of their clients.
};

// Leaves out the endpoints that have no clients.
std::vector<Clientele> poll_clients(const PollQuestion& question);

}  // namespace gslb::insight
