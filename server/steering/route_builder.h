#pragma once

#include <span>

#include "server/steering/drain.h"
#include "server/steering/endpoint_health.h"
#include "server/steering/region_loads.h"
#include "server/steering/route.h"

namespace gslb {

// Everything that bears on a route.
struct Circumstances {
  const Plan& plan;
  const EndpointHealth& health;
  const RegionLoads& loads;
  std::span<const Drain> drains;
  Time now;
};

// A service's route, and what the next one needs to know of its past.
struct RouteState {
  std::shared_ptr<const Route> route;  // Null before the first.
  bool all_down = false;
  Time no_slow_start_until;
  Time next_change = kNever;  // When a drain next makes it out of date.
  Time ramps_end;
};

// The differences from `previous`, which may be of an earlier plan, begin slow starts and spreads.
RouteState build_route(const Circumstances& circumstances, ServiceId service,
                       const RouteState& previous);

std::vector<IpAddress> of_family(std::vector<IpAddress> addresses, Family family);

// With its fingerprint, which depends on the order of the addresses.
SteeredAnswer make_answer(EndpointId endpoint, std::vector<IpAddress> addresses,
                          std::string_view cname);

}  // namespace gslb
