#pragma once

#include <span>
#include <vector>

#include "server/sources/kubernetes/claims.h"

// From one cluster's claims on one name to its endpoint.
namespace gslb::kubernetes {

// Whether the cluster's settings give that name to that namespace.
Status check_permission(const Cluster& cluster, const Claim& claim);

struct Offer {
  model::Endpoint endpoint;
  std::vector<const Claim*> claims;  // Those that it is made of.
};

// `claims` are the oldest first. One that is at odds with those before it goes to `problems`.
Offer combine(const Cluster& cluster, std::span<const Claim* const> claims,
              std::vector<Problem>& problems);

}  // namespace gslb::kubernetes
