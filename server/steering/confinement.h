#pragma once

#include <bitset>
#include <string>
#include <vector>

#include "server/model/limits.h"
#include "server/steering/route.h"

// Which endpoints are left to which clients, under the strict rules and `only_by_rule` regions of
// all the pools in a tree. A nested pool's rules bind only what lies in it.
namespace gslb::steering {

using LeafSet = std::bitset<limit::kEndpoints>;  // By EndpointId.

struct Confinement {
  std::string clients;  // The key of one of their rules, such as "DE".
  LeafSet leaves;
};

// Whether a pool within it has any that those around it lack.
bool has_nested_strict_rules(const Route& route);

// Empty if no client is confined.
std::vector<Confinement> confinements_of(const Route& route);

}  // namespace gslb::steering
