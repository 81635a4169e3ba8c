#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ip.h"
#include "base/time.h"
#include "geo/atlas.h"
#include "probes/settings.h"
#include "server/steering/geo_rules.h"

// What the operator asked to have steered. Names are in lower case, without a final dot.
namespace gslb {

using ServiceId = uint32_t;   // A position in Plan::services.
using EndpointId = uint16_t;  // A position in Service::endpoints.

struct Region {
  std::string name;
  Coordinates location;
  double capacity = 1;
  std::optional<FeedSettings> load;
};

struct Endpoint {
  std::string name;  // Unique within its service and region.
  RegionId region = 0;
  std::vector<IpAddress> addresses;
  std::string cname;    // In place of addresses.
  uint32_t weight = 1;  // Zero is a standby.
  // One probe here stands for all the addresses. Port 0 means the probe's own.
  std::optional<Destination> probe_address;

  // An alias serves both families.
  [[nodiscard]] bool serves(Family family) const;
};

enum class Policy : uint8_t { kNearest, kFailover, kWeighted };
enum class Priority : uint8_t { kLow, kNormal, kHigh };
enum class AllDown : uint8_t { kOpen, kServfail, kFallback };

struct Service {
  std::string name;
  std::chrono::seconds ttl = 30s;
  std::chrono::seconds min_ttl = 30s;
  Policy policy = Policy::kNearest;
  Priority priority = Priority::kNormal;
  GeoRules geo;  // The global rules, with the kinds that the service gives replaced.
  AllDown all_down = AllDown::kOpen;
  std::vector<IpAddress> fallback;  // For AllDown::kFallback.
  bool address_hints = false;       // HTTPS records at this name carry the steered addresses.
  std::optional<ProbeSettings> probe;
  std::vector<Endpoint> endpoints;  // Never empty; all with addresses, or all with a cname.

  [[nodiscard]] bool is_alias() const { return !endpoints.front().cname.empty(); }
  [[nodiscard]] bool serves(Family family) const;
};

struct Plan {
  std::vector<Region> regions;
  std::vector<Service> services;
  double max_ejected_share = 0.5;  // Of the regions, rounded down.
  double down_share = 0.5;  // In a fleet, more than this share of the votes take an endpoint out.

  // These take names as people type them: in any letter case, with or without a final dot.
  [[nodiscard]] std::optional<RegionId> find_region(std::string_view name) const;
  [[nodiscard]] std::optional<ServiceId> find_service(std::string_view name) const;
};

// As written in the configuration.
std::string_view to_string(Policy policy);
std::string_view to_string(Priority priority);

// Whether this service's answers can depend on where the client is.
bool needs_geography(const Service& service);

// The atlas that `plan` needs. Its `databases` are left for the caller to fill in.
AtlasSpec atlas_spec(const Plan& plan);

// Whether any answer can depend on where the client is.
bool needs_geography(const Plan& plan);

}  // namespace gslb
