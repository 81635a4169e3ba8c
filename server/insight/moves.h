#pragma once

#include <array>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "geo/databases.h"
#include "server/insight/situation.h"
#include "server/insight/subnet_sample.h"

namespace gslb {

// Sample subnets of each country, of all together, and of each network that a geo rule names.
struct World {
  // Enough to give a share to within half a point.
  static constexpr size_t kSubnetsOfEveryone = 1 << 17;

  static Result<World> survey(const GeoDatabases& places, const Situation& before,
                              const Situation& after);

  std::array<std::map<Country, SubnetSample>, 2> countries;  // By Family.
  std::array<SubnetSample, 2> everyone{SubnetSample(kSubnetsOfEveryone),
                                       SubnetSample(kSubnetsOfEveryone)};
  std::map<Prefix, SubnetSample> networks;
};

struct ServiceIn {
  const Situation& situation;
  ServiceId id;

  [[nodiscard]] const Service& service() const { return situation.model->services[id]; }
};

bool gives_same_answer(const Endpoint& one, const Endpoint& other);

// Which clients of a service go to another region, as `moved`, `countries` and `networks`, and
// which to another endpoint of the same region, as `within_regions`.
nlohmann::json find_moves(const World& world, ServiceIn before, ServiceIn after);

}  // namespace gslb
