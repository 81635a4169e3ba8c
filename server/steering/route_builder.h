#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "server/steering/drain_index.h"
#include "server/steering/health.h"
#include "server/steering/route.h"

namespace gslb::steering {

// A route is a pure function of its service and these. It never depends on the route before it, so
// a process that is given the same state gives the same answers.
struct RouteInputs {
  const model::Model& model;
  const Health& health;
  const DrainIndex& drains;
  Time now;
  bool settled = false;  // As if every slow start and spread were over.
};

// The routes of one pool. Its services share one, unless their TTLs or their drains differ.
class PoolRoutes {
 public:
  // Builds it if need be. The reference lasts until the next call.
  const std::shared_ptr<const Route>& route_for(const model::Service& service,
                                                const RouteInputs& inputs);

  [[nodiscard]] bool empty() const { return routes_.empty(); }
  // One that stands for the pool as a whole. There must have been a call of route_for().
  [[nodiscard]] const std::shared_ptr<const Route>& common() const {
    return routes_.front().second;
  }

 private:
  const std::shared_ptr<const Route>& add(const model::Service& service,
                                          std::string_view drained_as, const RouteInputs& inputs);

  // Each with the name of the service whose own drains it has, if it has any.
  std::vector<std::pair<std::string, std::shared_ptr<const Route>>> routes_;
};

std::vector<IpAddress> of_family(std::vector<IpAddress> addresses, Family family);

// With its fingerprint, which depends on the order of the addresses.
SteeredAnswer make_answer(model::EndpointId endpoint, std::vector<IpAddress> addresses,
                          std::string_view cname);

}  // namespace gslb::steering
