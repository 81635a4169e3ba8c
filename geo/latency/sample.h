#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/ip.h"
#include "base/time.h"
#include "geo/atlas.h"

namespace gslb::geo {

inline constexpr double kMostSampleMs = 10'000;
inline constexpr Time kLatestSampleTime{std::chrono::seconds(UINT32_MAX)};

constexpr bool is_round_trip(double ms) { return ms >= 0 && ms <= kMostSampleMs; }

// The round trip from one client to one region.
struct LatencySample {
  Time time;         // On the wall clock, as are all times in this folder.
  IpAddress client;  // Only its subnet is kept.
  RegionId region = 0;
  double ms = 0;
};

// Nothing finer than a subnet is measured or steered. A block is the subnets that vote together.
constexpr uint8_t subnet_length(Family family) { return family == Family::kIpv4 ? 24 : 48; }
constexpr uint8_t block_length(Family family) { return family == Family::kIpv4 ? 20 : 32; }

// Its /24 or /48. An IPv4-mapped or 6to4 address has that of the IPv4 address inside it.
Prefix subnet_of(const IpAddress& client);
Prefix block_of(const Prefix& subnet);

// The first address of the subnet of an address, or of a network that lies within one. Not that of
// 0.0.0.0 or ::, which logs give for any client that is hidden or unknown.
std::optional<IpAddress> parse_client_subnet(std::string_view client);

}  // namespace gslb::geo
