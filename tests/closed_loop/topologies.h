#pragma once

#include <string>
#include <vector>

#include "tools/ttl/simulation/scenario.h"

namespace gslb::ttl {

// When the trouble begins in every test.
inline constexpr Duration kOnset = 60s;
inline constexpr double kTarget = 0.8;

// Six regions at half load, with three populations around each. The TTL is 30 s, and 12% of
// traffic lags by five minutes. Reports come every 5 s, 2 s late, with 3% noise. A region that
// hangs is found out after 8 s on average.
Scenario six_regions(uint64_t seed);
inline constexpr geo::RegionId kLargest = 0;
inline constexpr geo::RegionId kCrowded = 2;  // Its nearest neighbour is smaller, and very near.

// One giant and four small regions in a row, so that each has one obvious victim. The TTL is 10 s,
// with reports every 2 s, and clients keep answers and connections for a while of their own.
Scenario giant_and_dwarfs(uint64_t seed);

// Twelve equal regions around the equator, at 60% load. The TTL is 60 s, with reports every 10 s,
// and a fifth of the traffic is behind resolvers that raise it to 120 s.
Scenario ring(uint64_t seed);

// Equal regions on the equator, each nearest to the one before, with their own clients at these
// loads. They refuse what they cannot serve.
Scenario in_a_row(uint64_t seed, const std::vector<double>& loads, std::chrono::seconds ttl = 30s);

struct Tenant {
  model::Priority priority = model::Priority::kNormal;
  double share = 1;  // Of every population's requests.
  std::chrono::seconds ttl = 30s;
};

// Replaces the one service with one for each tenant.
void share_out(Scenario& scenario, const std::vector<Tenant>& tenants);

// At the onset, the demand of the region's own populations steps to `utilization`.
void crowd(Scenario& scenario, geo::RegionId region, double utilization,
           std::optional<Duration> lasts = std::nullopt);

}  // namespace gslb::ttl
