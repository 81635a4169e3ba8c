#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "server/query/catalog.h"
#include "server/sources/kubernetes/inventory.h"

namespace gslb::kubernetes {

// What the rest of the configuration allows the clusters' objects.
struct Limits {
  // Whether probes and lookups may go there.
  std::function<Status(const model::Endpoint&, const model::Probes&)> check_target;
  size_t most_probes = SIZE_MAX;
};

struct Merged {
  std::shared_ptr<const query::Catalog> catalog;  // The very one, if nothing had to change.
  std::vector<std::vector<Problem>> problems;     // By cluster, and sorted.
};

// Gives the catalog a service for each name that is claimed, with an endpoint for each cluster, and
// removes those that no longer are. What cannot be served keeps nothing else out. `inventories` are
// by position in the settings' clusters. It is pure, but not for the control loop.
Merged merge(std::shared_ptr<const query::Catalog> catalog, const Settings& settings,
             const Limits& limits, std::span<const Inventory* const> inventories);

}  // namespace gslb::kubernetes
