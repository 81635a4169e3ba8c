#pragma once

#include <string>
#include <vector>

#include "tools/ctl/session.h"

namespace gslb::ctl {

// Of a service or a vote. A server of an earlier release has no pools.
std::string pool_of(const Json& subject);

// Whatever the status lists endpoints for.
struct EndpointOwner {
  std::string label;
  const Json* endpoints;
  bool all_down;
  bool lists_all = true;  // Or else only those that its own drains set apart from its pool.
};

// A shared pool stands for its services, but for what their own drains change.
std::vector<EndpointOwner> owners_in(const Json& status);

}  // namespace gslb::ctl
