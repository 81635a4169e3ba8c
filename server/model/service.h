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
#include "probes/settings.h"
#include "server/model/geo_rules.h"

// What the operator asks to have steered. Names are in lower case, without a final dot.
namespace gslb::model {

// Each of these two lasts as long as its object, through any change, and may then be used again.
using ServiceId = uint32_t;
using PoolId = uint32_t;
using EndpointId = uint16_t;  // A position in Pool::endpoints.

struct Region {
  std::string name;
  geo::Coordinates location;
  double capacity = 1;
  std::optional<probes::FeedSettings> load;

  bool operator==(const Region& other) const;
};

struct Endpoint {
  std::string name;  // Unique within its pool and region.
  geo::RegionId region = 0;
  uint32_t weight = 1;  // Zero is a standby.
  std::vector<IpAddress> addresses;
  std::string cname;  // In place of addresses.
  // One probe here stands for all the addresses. Port 0 means the probe's own. Null for most, and
  // the same for many of the rest.
  std::shared_ptr<const probes::Destination> probe_address;

  // An alias serves both families.
  [[nodiscard]] bool serves(Family family) const;

  bool operator==(const Endpoint& other) const;
};

enum class Policy : uint8_t { kNearest, kFailover, kWeighted };
enum class Priority : uint8_t { kLow, kNormal, kHigh };
enum class AllDown : uint8_t { kOpen, kServfail, kFallback };

// Endpoints, and how to choose among them.
struct Pool {
  std::string name;  // For a service's own pool, the Model sets this to the service's.
  Policy policy = Policy::kNearest;
  Priority priority = Priority::kNormal;
  GeoRules geo;  // The global rules, with the kinds that the pool gives replaced.
  AllDown all_down = AllDown::kOpen;
  std::vector<IpAddress> fallback;  // For AllDown::kFallback.
  std::optional<probes::ProbeSettings> probe;
  std::vector<Endpoint> endpoints;  // Never empty; all with addresses, or all with a cname.

  // The Model sets the rest.
  PoolId id = 0;
  bool is_shared = false;  // It has a name of its own, by which any service may use it.
  std::string source;
  std::vector<geo::RegionId> regions;               // Of the endpoints, sorted.
  std::vector<std::vector<uint8_t>> alias_targets;  // By EndpointId: each cname in wire form.
  uint64_t atlas_view = 0;                          // The key for Atlas::view().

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

}  // namespace gslb::model
