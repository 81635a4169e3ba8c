#pragma once

#include <array>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "geo/databases.h"
#include "server/insight/group_samples.h"
#include "server/insight/server_state.h"
#include "server/insight/subnet_sample.h"

namespace gslb::insight {

// Sample subnets of each country, of all together, and of whatever finer a geo rule names.
struct World {
  // Enough to give a share to within half a point.
  static constexpr size_t kSubnetsOfEveryone = 1 << 17;

  static Result<World> survey(const geo::GeoDatabases& places, const ServerState& before,
                              const ServerState& after);

  std::array<std::map<geo::Country, SubnetSample>, 2> countries;  // By Family.
  std::array<SubnetSample, 2> everyone{SubnetSample(kSubnetsOfEveryone),
                                       SubnetSample(kSubnetsOfEveryone)};
  std::map<Prefix, SubnetSample> networks;
  GroupSamples groups;
};

struct ServiceIn {
  const ServerState& state;
  model::ServiceId id;

  [[nodiscard]] const model::Service& service() const { return state.model->services[id]; }
};

// Whether the latency maps that their services follow, if any, are the same but for their evidence.
bool maps_steer_alike(const ServerState& before, const ServerState& after);

bool gives_same_answer(const model::Endpoint& one, const model::Endpoint& other);

// Which clients of a service go to another region, as `moved`, `countries`, `networks` and
// `groups`, and which to another endpoint of the same region, as `within_regions`.
nlohmann::json find_moves(const World& world, ServiceIn before, ServiceIn after);

}  // namespace gslb::insight
