#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <functional>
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

  // Of one family; empty for a cname, and for an alias that has none yet.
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
  bool unresolved = false;  // An alias without an address.
  bool drained = false;
  Condition condition = Condition::kUp;
  bool held = false;  // Out of a failover that is held. Its condition is then at best unprobed.
  bool standby = false;

  // For a nested pool, when `inner` is the best that a client may use of it.
  [[nodiscard]] Standing around(Standing inner) const {
    inner.condition = std::max(inner.condition, condition);
    inner.standby = standby;
    return inner;
  }
  [[nodiscard]] bool healthy() const { return !drained && condition == Condition::kUp; }

  auto operator<=>(const Standing&) const = default;
};

// What keeps an endpoint from taking all of its clients. Each is a share of them.
struct Limits {
  Ramp slow_start;
  std::vector<Ramp> drains;    // Partial ones.
  std::vector<Ramp> undrains;  // These give back what partial drains had taken.
  double max_share = 1;
  // When it went down, if its probes time out: its region's load may be the reason.
  std::optional<Time> timed_out_at;
};

struct Route;

// An endpoint in one address family: a leaf, which has an answer, or a nested pool.
struct Candidate {
  SteeredAnswer answer;
  const Route* nested = nullptr;
  geo::RegionId region = 0;  // For a nested pool, only where it is placed.
  Standing standing;
  // Its own, where its standing may be worse for a hold or for its pool's min_healthy.
  Condition health : 6 = Condition::kUp;
  bool forced_up : 1 = false;
  bool may_move_soon : 1 = false;  // It is served with min_ttl.
  uint64_t salt = 0;               // From its region's name and its own, so it outlasts a reload.
  double weight = 1;               // Never zero: standbys share equally among themselves.
  double portion = 1;              // Its part of the weight of its peers in the region.
  std::unique_ptr<const Limits> limits;  // Most have none.

  [[nodiscard]] double max_share() const noexcept { return limits ? limits->max_share : 1; }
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

using Leaves = std::vector<std::reference_wrapper<const Candidate>>;

// The candidate itself, or all that lie in it.
Leaves leaves_of(const Candidate& candidate, Family family);
// The same, for whether a partial drain has taken clients from it or has yet to give them back.
bool is_partly_drained(const Candidate& candidate, Family family);

// How a pool's choices by chance are made.
enum class Drawing : uint8_t {
  kBySubnet,
  kAfresh,  // For each query.
  // The same, where some outcomes depend on the client. Then all have the scope of one subnet, or a
  // resolver would give the widest of them to every client that it has nothing cached for.
  kAfreshInSubnet,
};

// Those among which a client is drawn by weight. With none, it needs the full Choice.
struct Draw {
  const Candidate* first = nullptr;
  uint16_t count = 0;
  Standing standing;  // Only those that have it take part.
  Drawing drawing = Drawing::kBySubnet;

  [[nodiscard]] std::span<const Candidate> peers() const noexcept { return {first, count}; }
};

// A region's part of a pool that has the nearest policy.
struct alignas(32) Site {
  // Most often there is just one candidate, healthy and with one address, and a copy of its answer
  // here spares a query the cache misses of reaching it.
  struct Plain {
    IpAddress address;
    model::EndpointId endpoint = 0;
  };

  [[no_unique_address]] std::variant<Draw, Plain> way;  // By which the Shortcut goes on.
  uint16_t first = 0;                                   // Of its candidates.
  uint16_t count = 0;
};
static_assert(sizeof(Site) == 32, "a route has one for each region");

// The common case, worked out before a query comes: at each level the client's favourite takes all
// comers. Each level would cost a query two cache misses, so those that send every client to the
// same nested pool are left out, and the pointers here and in the sites may lead into any depth.
struct Shortcut {
  Time warm_from;               // When the last candidate on the way has finished starting slowly.
  Draw draw;                    // Unless it goes by region, and so has the rest.
  const Site* sites = nullptr;  // By RegionId.
  const Candidate* candidates = nullptr;   // What the sites' `first` counts from.
  const model::GeoRules* rules = nullptr;  // Null if there are none.
  uint64_t atlas_view = 0;
};

// A pool's endpoints in one address family.
struct FamilyPool {
  // A region's endpoints are adjacent, unless the policy is failover, which keeps the listed order.
  std::vector<Candidate> candidates;
  std::unique_ptr<const SteeredAnswer> fallback;
  Family family = Family::kIpv4;
  Standing best;
  bool is_exclusive = false;
  bool has_caps = false;  // Here or in a nested pool.
  bool varies = false;    // A max_share or a nested pool's rules keep some clients from the best.
  std::optional<uint16_t> sole;  // The position of the candidate that every client gets, if any.
  bool standbys_cover = false;   // For the clients whom partial drains turn away.
  bool all_down = false;         // For all clients, or for those under some strict rule.
  bool goes_by_client = false;   // Its place or its subnet's hash may bear on the answer.
  Drawing drawing = Drawing::kBySubnet;
  Ramp spread = Ramp::constant(0);
  std::vector<Site> sites;  // By RegionId, under the nearest policy.

  [[nodiscard]] std::span<const Candidate> in_region(geo::RegionId region) const noexcept {
    return std::span(candidates).subspan(sites[region].first, sites[region].count);
  }
  // These allocate. The second gives those to which clients can be sent as things stand.
  [[nodiscard]] Leaves leaves() const;
  [[nodiscard]] Leaves best_leaves() const;
};

// It points into itself, and so is never moved.
struct Route {
  // All that most queries read of it.
  uint32_t ttl = 0;
  uint32_t min_ttl = 0;
  std::array<Shortcut, 2> shortcuts;  // By Family.

  // Copied from its Pool, to spare a query the trips to other cache lines.
  model::Policy policy = model::Policy::kNearest;
  model::Priority priority = model::Priority::kNormal;
  model::AllDown all_down = model::AllDown::kOpen;
  model::Split split = model::Split::kSubnet;
  bool has_strict_rules = false;
  uint16_t answers = 1;
  uint64_t atlas_view = 0;
  model::GeoRules geo;

  std::array<FamilyPool, 2> pools;  // By Family.
  std::vector<std::unique_ptr<const Route>> nested;
  Time ramps_end;
  Time good_until = kNever;  // When a drain next makes it out of date.

  [[nodiscard]] const FamilyPool& pool(Family family) const noexcept {
    return pools[static_cast<size_t>(family)];
  }
  [[nodiscard]] const Shortcut& shortcut(Family family) const noexcept {
    return shortcuts[static_cast<size_t>(family)];
  }
  // Those with which it shares clients by weight, itself among them.
  [[nodiscard]] std::span<const Candidate> peers_of(const Candidate& one,
                                                    Family family) const noexcept {
    if (policy == model::Policy::kFailover) return {&one, 1};
    return policy == model::Policy::kNearest ? pool(family).in_region(one.region)
                                             : pool(family).candidates;
  }
  // Whether some clients have no healthy endpoint left.
  [[nodiscard]] bool is_all_down() const { return pools[0].all_down || pools[1].all_down; }
};

}  // namespace gslb::steering
