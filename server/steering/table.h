#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/fixed_list.h"
#include "base/ip.h"
#include "geo/atlas.h"
#include "server/model/limits.h"
#include "server/model/service.h"
#include "server/steering/door.h"
#include "server/steering/restraint.h"
#include "server/steering/route.h"

namespace gslb::steering {

struct Client {
  IpAddress resolver;
  // From EDNS Client Subnet, unless its source length is 0. Neither address is IPv4-mapped.
  std::optional<Prefix> subnet;
  uint32_t nonce = 0;  // Different for each query.

  [[nodiscard]] ClientKind kind() const noexcept {
    return subnet ? ClientKind::kSubnet : ClientKind::kResolver;
  }
  // The one that is hashed, and that is located first.
  [[nodiscard]] const IpAddress& address() const noexcept {
    return subnet ? subnet->address : resolver;
  }
};

// Where a Shortcut that goes by region sends one client.
struct Placement {
  const Shortcut* by = nullptr;
  const Site* site = nullptr;  // Null if the client has no favourite that it may use.
  geo::RegionId region = 0;
  bool is_fenced = false;
  uint8_t scope = 0;
};

// A decision that is about to be asked for.
struct Upcoming {
  model::ServiceId service;
  Family family;
  const Client* client;
  Placement* placement;
};

// Room for the addresses of several endpoints in one answer.
using MergedAddresses = FixedList<IpAddress, limit::kAddresses>;

struct Decision {
  const SteeredAnswer* answer = nullptr;  // Null means SERVFAIL, which `all_down` asked for.
  uint32_t ttl = 0;
  uint8_t scope = 0;  // In the bits of Client::subnet's family; 0 when the subnet played no part.
  // What `answer` holds, for those who cannot afford the cache misses of reading it. Where several
  // endpoints are merged, `answer` is one of them, and the last two are of them all.
  model::EndpointId endpoint = 0;
  std::span<const IpAddress> addresses;
  uint64_t fingerprint = 0;
};

// What every service in a region has in common.
struct RegionGate {
  // It takes all its clients, and so would any other nameserver. Otherwise scopes are narrow.
  bool at_ease = true;
  bool has_feed = false;
  bool skips_slow_start = false;
  uint64_t salt = 0;  // From the region's name.
  double capacity = 1;
  double roominess = 1;  // Scales its capacity for the clients of a region that is out.
  double uptake = 1;     // The share of those drawn for it that it takes. The rest are not spread.
  Ramp spread = Ramp::constant(0);
  ByClientKind<Door> doors;
  Restraint restraint = Restraint::kNone;
  // The excess is the clients that a contained region turns away, and for whom none has room.
  bool contained = false;  // It is part of a cascade.
  bool takes_excess = false;
  Time swamped_from = kNever;  // Its endpoints that have timed out since then are only overloaded.
};

// By RegionId: the regions that are open to its clients, nearest first as seen from that one.
using Neighbours = std::vector<std::vector<geo::RegionId>>;

struct Trace;

// The steering state at one moment. Immutable once published, so that any thread may ask it.
struct Table {
  Time now;                                            // The moment at which ramps are read.
  ChunkedVector<std::shared_ptr<const Route>> routes;  // By ServiceId.
  // By PoolId: the route that stands for each pool that is in use.
  ChunkedVector<std::shared_ptr<const Route>> pool_routes;
  std::vector<RegionGate> regions;
  std::shared_ptr<const Neighbours> neighbours;

  // Never locks or allocates. The service must serve `family`. `atlas` is the whole, and not a
  // view. Without `merged`, which must be empty, one endpoint stands for all that the answer has.
  // `placed` is what look_ahead() found for this client, for whichever service.
  [[nodiscard]] Decision decide(const geo::Atlas& atlas, model::ServiceId service, Family family,
                                const Client& client, MergedAddresses* merged = nullptr,
                                const Placement& placed = {}) const noexcept;
  // Places the clients, and starts loading the rest of what decide() will read for them.
  void look_ahead(const geo::Atlas& atlas, std::span<const Upcoming> batch) const noexcept;
  // The same decision as decide(), with its reasons.
  [[nodiscard]] Trace explain(const geo::Atlas& atlas, model::ServiceId service, Family family,
                              const Client& client) const;
};

}  // namespace gslb::steering
