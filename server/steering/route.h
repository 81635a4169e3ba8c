#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/ip.h"
#include "server/steering/plan.h"
#include "server/steering/ramp.h"

// One service's endpoints as they stand, arranged so that a query has only to pick among them.
namespace gslb {

// One RRset that a service can give.
struct SteeredAnswer {
  static constexpr EndpointId kFallback = UINT16_MAX;

  EndpointId endpoint = kFallback;
  std::vector<IpAddress> addresses;  // Of one family; empty when the endpoint is an alias.
  uint64_t fingerprint = 0;          // Equal for equal RRsets, in any table.
};

// From best to worst.
enum class Condition : uint8_t { kUp, kUnprobed, kEjected, kDown };

// A client is offered only the endpoints of the least standing that it may use. The order of the
// fields is thus the order of precedence: a drained endpoint loses even to a dead one.
struct Standing {
  bool drained = false;
  Condition condition = Condition::kUp;
  bool standby = false;

  [[nodiscard]] bool healthy() const { return !drained && condition == Condition::kUp; }

  auto operator<=>(const Standing&) const = default;
};

// An endpoint, in one address family.
struct Candidate {
  SteeredAnswer answer;
  RegionId region = 0;
  Standing standing;
  bool may_move_soon = false;  // It is served with min_ttl.
  uint64_t salt = 0;           // From its region's name and its own, so it outlasts a reload.
  double weight = 1;           // Never zero: standbys share equally among themselves.
  double portion = 1;          // Its part of the weight of its peers in the region.
  Ramp slow_start;
  Ramp undraining;  // Gives back what a partial drain had taken.
  std::vector<Ramp> drains;

  // The share of its clients that partial drains leave it.
  [[nodiscard]] double undrained_share(Time now) const noexcept {
    double share = undraining.at(now);
    for (const Ramp& drain : drains) share = std::min(share, drain.at(now));
    return share;
  }
};

// A service's endpoints in one address family.
struct Pool {
  // A region's endpoints are adjacent, unless the policy is failover, which keeps the listed order.
  std::vector<Candidate> candidates;
  std::optional<SteeredAnswer> fallback;
  Standing best;
  std::optional<uint16_t> sole;  // The position of the only candidate of that standing.
  Ramp spread = Ramp::constant(0);

  // A region's candidates. Most often there is just one, healthy and with one address, and a copy
  // of its answer here spares a query the three cache misses of reaching it.
  struct alignas(32) Site {
    uint16_t first = 0;
    uint16_t count = 0;
    EndpointId endpoint = 0;
    bool is_plain =
        false;  // The copy is there, and nothing of the service's own turns clients away.
    IpAddress address;
    uint64_t fingerprint = 0;
  };
  std::vector<Site> sites;  // By RegionId, under the nearest policy.
  Time warm_from;           // When the last plain site has finished starting slowly.

  [[nodiscard]] std::span<const Candidate> in_region(RegionId region) const noexcept {
    return std::span(candidates).subspan(sites[region].first, sites[region].count);
  }
};

struct Route {
  // Copied from the Service, to spare a query the trip to another cache line.
  Policy policy = Policy::kNearest;
  Priority priority = Priority::kNormal;
  AllDown all_down = AllDown::kOpen;
  bool has_strict_rules = false;
  uint32_t ttl = 0;
  uint32_t min_ttl = 0;
  GeoRules geo;

  std::array<Pool, 2> pools;  // By Family.

  [[nodiscard]] const Pool& pool(Family family) const noexcept {
    return pools[static_cast<size_t>(family)];
  }
};

}  // namespace gslb
