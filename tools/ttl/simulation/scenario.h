#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/model/difference.h"
#include "tools/ttl/model/clients.h"

// The world in which a plan is put to the test. Times count from the start of the run.
namespace gslb::ttl {

// Clients in one place that use one service.
struct Population {
  std::string name;
  model::ServiceId service = 0;
  geo::Coordinates location;
  bool has_location = true;  // If not, distance has no say.
  // For the service's geo rules.
  geo::Country country;
  std::vector<geo::Subdivision> subdivisions;  // The widest first.
  geo::Asn asn;
  std::optional<Prefix> network;

  double rate = 0;           // Requests a second, before retries.
  uint32_t caches = 10'000;  // Their luck blurs a share by about one over the root of this.
  bool ecs = true;           // Whether each cache is a client subnet, or a whole resolver.
  ClientMix clients{ClientClass{}};
};

// A region goes down, until it is told to recover, after so long above so much utilization.
struct Collapse {
  double above = 1.2;
  Duration after = 20s;
};

// A region as it really is, whatever the plan believes.
struct SiteSettings {
  double capacity = 1;  // Requests a second.
  Duration queue{};     // It holds this much work, and sheds the rest with 503.
  std::optional<Collapse> collapse;
  double feed_scale = 1;  // Its feed reports this many times its utilization.
};

struct CircuitSettings {
  double threshold = 0.5;  // The share of failures within one window that opens it.
  Duration window = 1s;
  Duration cooldown = 5s;
};

struct RetrySettings {
  Duration timeout = 1s;  // Of one attempt.
  int tiers = 1;          // Layers of callers, each of which retries the one below.
  int attempts = 1;       // At each tier, with the first.
  Duration backoff{};     // Doubles with each retry of a tier.
  Duration max_backoff = 30s;
  bool jitter = false;           // Each wait is uniform between nothing and its backoff.
  std::optional<double> budget;  // Retries of all tiers together, as a share of new requests.
  std::optional<CircuitSettings> breaker;
};

struct FeedQuality {
  Duration delay = 2s;
  double noise = 0.03;  // The standard deviation, as a share of the true value.
};

struct Incident {
  enum class Kind : uint8_t {
    kRefuse,
    kHang,   // Requests and probes vanish.
    kPause,  // They wait, and the work is still there afterwards.
    kFlap,
    kRecover,
    kDrain,
    kCrowd,
    kFeedLoss,
  };

  Duration at{};
  Kind kind = Kind::kRefuse;
  geo::RegionId region = 0;
  std::optional<model::ServiceId> service;  // Absent: the whole region.
  std::optional<Duration> lasts;            // Absent: to the end.

  Duration period = 20s;  // Of a flap: it refuses for the first half of each.
  Duration warm_up{};     // After a recovery, capacity climbs from a quarter in this time.

  double percent = 100;  // These three are of a drain.
  Duration ramp{};
  Duration notice{};  // How long before `at` it is ordered.

  double factor = 1;                 // By which a crowd multiplies demand.
  std::optional<size_t> population;  // Whose demand. Absent: everybody's.
};

struct Scenario {
  std::string title;
  model::Plan plan;
  std::shared_ptr<const geo::LatencyMap> latency_map;  // May be null.
  std::vector<SiteSettings> sites;                     // By RegionId.
  std::vector<Population> populations;
  RetrySettings retries;
  FeedQuality feeds;
  std::vector<Incident> incidents;

  Duration duration = 5min;
  // Traffic is a fluid that moves in these steps. The engine's time is exact.
  Duration step = 100ms;
  uint64_t seed = 1;
};

}  // namespace gslb::ttl
