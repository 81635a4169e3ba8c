#pragma once

#include <span>
#include <string>
#include <vector>

#include "server/insight/cohorts.h"
#include "server/insight/server_state.h"

namespace gslb::insight {

// Clients of some services for whom no endpoint is both healthy and undrained.
struct Stranding {
  Cohort services;
  // As in "app.example.com", "app.example.com over IPv6" or "12 services of pool edge".
  std::string description;
};

// Those that `causes` have a part in, once they and the `others` are at full effect.
std::vector<Stranding> find_strandings(const ServerState& state,
                                       std::span<const steering::Drain> causes,
                                       std::span<const steering::Drain> others);

// The first few descriptions, and a count of the rest.
std::string list_strandings(std::span<const Stranding> strandings);

}  // namespace gslb::insight
