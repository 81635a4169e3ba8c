#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "base/ip.h"
#include "server/model/service.h"
#include "server/steering/health_record.h"
#include "server/steering/ramp.h"

// A pool's endpoints as they stand, arranged so that a query has only to pick among them.
namespace gslb::steering {

// One RRset that a service can give.
struct SteeredAnswer {
  static constexpr model::EndpointId kFallback = UINT16_MAX;

  // Of one family; empty when the endpoint is an alias.
  [[nodiscard]] std::span<const IpAddress> addresses() const noexcept {
    if (const auto* one = std::get_if<IpAddress>(&held)) return {one, 1};
    return *std::get_if<std::vector<IpAddress>>(&held);
  }

  // Most have one address, and a large model has so many that an allocation for each would tell.
  [[no_unique_address]] std::variant<std::vector<IpAddress>, IpAddress> held;
  model::EndpointId endpoint = kFallback;
  uint64_t fingerprint = 0;  // Equal for equal RRsets, in any table.
};

// A client is offered only the endpoints of the least standing that it may use. The order of the
// fields is thus the order of precedence: a drained endpoint loses even to a dead one.
struct Standing {
  bool drained = false;
  Condition condition = Condition::kUp;
  bool standby = false;

  [[nodiscard]] bool healthy() const { return !drained && condition == Condition::kUp; }

  auto operator<=>(const Standing&) const = default;
};

// What keeps an endpoint from taking all of its clients. Each is a share of them.
struct Limits {
  Ramp slow_start;
  std::vector<Ramp> drains;    // Partial ones.
  std::vector<Ramp> undrains;  // These give back what partial drains had taken.
};

// An endpoint, in one address family.
struct Candidate {
  SteeredAnswer answer;
  geo::RegionId region = 0;
  Standing standing;
  bool may_move_soon = false;  // It is served with min_ttl.
  uint64_t salt = 0;           // From its region's name and its own, so it outlasts a reload.
  double weight = 1;           // Never zero: standbys share equally among themselves.
  double portion = 1;          // Its part of the weight of its peers in the region.
  std::unique_ptr<const Limits> limits;  // Most have none.

  [[nodiscard]] Ramp slow_start() const noexcept { return limits ? limits->slow_start : Ramp(); }
  // The share of its clients that the partial drains in force leave it.
  [[nodiscard]] double kept_share(Time now) const noexcept {
    return limits ? least(limits->drains, now) : 1;
  }
  // The same, with those too that have ended but are still giving clients back.
  [[nodiscard]] double undrained_share(Time now) const noexcept {
    return limits ? std::min(least(limits->drains, now), least(limits->undrains, now)) : 1;
  }

 private:
  static double least(const std::vector<Ramp>& ramps, Time now) noexcept {
    double share = 1;
    for (const Ramp& ramp : ramps) share = std::min(share, ramp.at(now));
    return share;
  }
};

// A pool's endpoints in one address family.
struct FamilyPool {
  // A region's endpoints are adjacent, unless the policy is failover, which keeps the listed order.
  std::vector<Candidate> candidates;
  std::optional<SteeredAnswer> fallback;
  Standing best;
  std::optional<uint16_t> sole;  // The position of the candidate that every client gets, if any.
  bool standbys_cover = false;   // For the clients whom partial drains turn away.
  bool all_down = false;         // For all clients, or for those under some strict rule.
  Ramp spread = Ramp::constant(0);

  // A region's candidates. Most often there is just one, healthy and with one address, and a copy
  // of its answer here spares a query the three cache misses of reaching it.
  struct alignas(32) Site {
    uint16_t first = 0;
    uint16_t count = 0;
    model::EndpointId endpoint = 0;
    bool is_plain = false;  // The copy is there, and nothing in the route turns clients away.
    IpAddress address;
    uint64_t fingerprint = 0;
  };
  std::vector<Site> sites;  // By RegionId, under the nearest policy.
  Time warm_from;           // When the last plain site has finished starting slowly.

  [[nodiscard]] std::span<const Candidate> in_region(geo::RegionId region) const noexcept {
    return std::span(candidates).subspan(sites[region].first, sites[region].count);
  }
  // For a client who is confined to these regions.
  [[nodiscard]] Standing best_within(std::span<const geo::RegionId> regions) const noexcept {
    Standing found{.drained = true, .condition = Condition::kDown, .standby = true};
    for (const Candidate& candidate : candidates) {
      if (candidate.standing < found && std::ranges::count(regions, candidate.region) > 0) {
        found = candidate.standing;
      }
    }
    return found;
  }
};

struct Route {
  // Copied from the Service and its Pool, to spare a query the trips to other cache lines.
  model::Policy policy = model::Policy::kNearest;
  model::Priority priority = model::Priority::kNormal;
  model::AllDown all_down = model::AllDown::kOpen;
  bool has_strict_rules = false;
  uint32_t ttl = 0;
  uint32_t min_ttl = 0;
  uint64_t atlas_view = 0;
  model::GeoRules geo;

  std::array<FamilyPool, 2> pools;  // By Family.
  Time ramps_end;
  Time good_until = kNever;  // When a drain next makes it out of date.

  [[nodiscard]] const FamilyPool& pool(Family family) const noexcept {
    return pools[static_cast<size_t>(family)];
  }
  // Whether some clients have no healthy endpoint left.
  [[nodiscard]] bool is_all_down() const { return pools[0].all_down || pools[1].all_down; }
};

}  // namespace gslb::steering
