#pragma once

#include <bitset>
#include <string>
#include <vector>

#include "server/model/limits.h"
#include "server/model/service.h"

// Which endpoints are left to which clients, under the strict rules and `only_by_rule` regions of
// all the pools in a tree. A nested pool's rules bind only what lies in it.
namespace gslb::model {

using LeafSet = std::bitset<limit::kEndpoints>;  // By EndpointId.

struct Confinement {
  std::string clients;  // The key of one of their rules, such as "DE".
  LeafSet leaves;
};

// Whether it has any that `outer`, in which it lies, lacks. That is null for the outermost.
bool adds_strict_rules(const Pool& pool, const Pool* outer);
// Whether a pool within it does.
bool has_nested_strict_rules(const Pool& pool);

// Empty if no client is confined. The pool's leaves are counted from `first`.
std::vector<Confinement> confinements_of(const Pool& pool, EndpointId first = 0);

}  // namespace gslb::model
