#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/ip.h"
#include "base/time.h"
#include "geo/place.h"

namespace gslb::geo {

// What steering by latency is worth to some clients, against steering by distance. Shares are of
// all the recent samples, from 0 to 1, which stand for the traffic.
struct LatencyGain {
  Country country;  // May be unknown.
  Prefix network;   // Only in LatencyReport::networks: a block, or its one subnet that moves.
  // The move that most of them make. `from` is empty for clients whom no database locates, and
  // their gain is unknown, and so 0.
  std::string from;
  std::string to;
  size_t subnets = 0;  // Of those that have samples, how many move.
  double share = 0;    // The traffic that moves.
  double gain_ms = 0;  // Its mean gain.
};

struct RegionCoverage {
  std::string region;
  size_t subnets = 0;  // That have measured it.
  // The traffic whose first choice it is.
  double share_by_distance = 0;
  double share_by_latency = 0;
};

// What one build found. Gains are those of the map once every move that has passed the hold is
// made.
struct LatencyReport {
  static constexpr size_t kMaxNetworks = 100;

  Time built;
  // With any samples.
  size_t subnets = 0;
  size_t blocks = 0;
  size_t countries = 0;
  // With a quorum for two regions or more, and so able to have an order of their own.
  size_t measured_subnets = 0;
  size_t measured_blocks = 0;
  size_t measured_countries = 0;
  double covered_share = 0;  // The traffic that is measured at one level or another.

  double moved_share = 0;   // The traffic whose first choice is not its nearest region.
  double mean_gain_ms = 0;  // Over all traffic, moved or not.

  size_t held = 0;           // Subnets, blocks and countries whose first choice is being held.
  double step_share = 0;     // The traffic that this build moved.
  double waiting_share = 0;  // The traffic that has passed the hold, and waits for a later build.

  std::vector<RegionCoverage> regions;  // By RegionId.
  // Those with any move, by share times gain, the greatest first.
  std::vector<LatencyGain> by_country;
  std::vector<LatencyGain> networks;
};

}  // namespace gslb::geo
