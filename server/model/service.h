#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/copy_on_write.h"
#include "base/ip.h"
#include "base/time.h"
#include "geo/atlas.h"
#include "server/model/endpoint.h"
#include "server/model/geo_rules.h"
#include "server/model/region.h"

// What the operator asks to have steered. Names are in lower case, without a final dot.
namespace gslb::model {

// Each of these two lasts as long as its object, through any change, and may then be used again.
using ServiceId = uint32_t;
using PoolId = uint32_t;

enum class Policy : uint8_t { kNearest, kFailover, kWeighted, kLatency };

// Whether it ranks the regions for each client. These differ only in their view of the atlas.
constexpr bool ranks_regions(Policy policy) {
  return policy == Policy::kNearest || policy == Policy::kLatency;
}
enum class Priority : uint8_t { kLow, kNormal, kHigh };
enum class AllDown : uint8_t { kOpen, kServfail, kFallback };
// What is drawn for, wherever there is a share to take.
enum class Split : uint8_t { kSubnet, kQuery };

inline constexpr uint16_t kAllAnswers = UINT16_MAX;
inline constexpr Duration kManualFailback = Duration::max();

// Endpoints, and how to choose among them.
struct Pool {
  std::string name;  // For a service's own pool, the Model sets this to the service's.
  Policy policy = Policy::kNearest;
  Priority priority = Priority::kNormal;
  GeoRules geo;  // The global rules, with the kinds that the pool gives replaced.
  AllDown all_down = AllDown::kOpen;
  std::vector<IpAddress> fallback;  // For AllDown::kFallback.
  Probes probes;                    // An address is up while all of them pass.
  // Never empty; all with addresses, or all with a cname. In a Model these are the leaves: each
  // nested pool has given way to its endpoints, and each alias has its addresses.
  std::vector<Endpoint> endpoints;
  Quorum min_healthy;
  Split split = Split::kSubnet;
  uint16_t answers = 1;    // How many endpoints go into one answer.
  bool exclusive = false;  // All clients get the same endpoint.
  Duration failback{};     // For which a lost endpoint must be up before it has its clients back.

  // The Model sets the rest.
  PoolId id = 0;
  bool is_shared = false;  // It has a name of its own, by which any service may use it.
  std::string source;
  std::vector<Endpoint> declared;  // What the source gave, if some were pools or aliases.
  std::vector<std::shared_ptr<const Pool>> nested;  // By position there, if any is a pool.
  size_t depth = 1;
  std::vector<geo::RegionId> regions;               // Of the endpoints, sorted.
  std::vector<std::vector<uint8_t>> cname_targets;  // By EndpointId, in wire form.
  uint64_t atlas_view = 0;                          // The key for Atlas::view().

  [[nodiscard]] const std::vector<Endpoint>& as_declared() const {
    return declared.empty() ? endpoints : declared;
  }
  // Null unless the endpoint at this position of as_declared() is a pool.
  [[nodiscard]] const Pool* nested_at(size_t position) const {
    return nested.empty() ? nullptr : nested[position].get();
  }
  // Visits this pool, and then each that lies in it.
  template <typename Visit>
  void for_each_level(const Visit& visit) const {
    visit(*this);
    for (const auto& inner : nested) {
      if (inner) inner->for_each_level(visit);
    }
  }
  void reset_to_declared();
  // Whether its name takes part in the subnet's hash, as that of every nested pool does, so that
  // the canaries of two pools fall on different subnets. No pool that 0.1.0 could express does.
  [[nodiscard]] bool draws_by_name() const;

  [[nodiscard]] const Probes& probes_of(const Endpoint& endpoint) const {
    return endpoint.options->probes ? *endpoint.options->probes : probes;
  }
  // The one that takes longest to find a hanging endpoint down; null if nothing is probed.
  [[nodiscard]] const probes::ProbeSettings* slowest_probe() const;

  [[nodiscard]] bool is_alias() const { return !endpoints.front().cname.empty(); }
  [[nodiscard]] bool serves(Family family) const;
  // Whether its answers can depend on where the client is.
  [[nodiscard]] bool needs_geography() const;
  // For messages, and unique among all pools: "pool web", or the name of its service.
  [[nodiscard]] std::string label() const { return is_shared ? "pool " + name : name; }
};

// A steered name.
struct Service {
  std::string name;
  std::chrono::seconds ttl = 30s;
  std::chrono::seconds min_ttl = 30s;
  bool address_hints = false;  // HTTPS records at this name carry the steered addresses.
  std::string pool_name;       // Of a shared pool, which the Model then puts in `pool`.
  CopyOnWrite<Pool> pool;

  // The Model sets the rest.
  ServiceId id = 0;
  std::string source;
};

// These compare what a source says, and not what the Model sets.
bool same_settings(const Pool& a, const Pool& b);
bool same_settings(const Service& a, const Service& b);

// As written in the configuration.
std::string_view to_string(Policy policy);
std::string_view to_string(Priority priority);
std::string_view to_string(Split split);
std::string to_string(Quorum quorum);

}  // namespace gslb::model
