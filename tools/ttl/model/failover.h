#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "probes/settings.h"
#include "tools/ttl/model/clients.h"
#include "tools/ttl/model/departure.h"

// How long traffic goes on reaching a failed region. docs/failover.md derives it.
namespace gslb::ttl {

inline constexpr std::chrono::seconds kLongestTtl = 7 * 24h;

enum class Failure : uint8_t {
  kRefused,    // Probes fail at once, and connections are reset.
  kBlackhole,  // Probes time out, and connections hang.
  kErrors,     // Probes fail at once, but connections stay open.
  kDrain,      // An order, so there is nothing to detect.
};

struct Conditions {
  std::chrono::seconds ttl = 30s;
  std::chrono::seconds min_ttl = kLongestTtl;  // Counts only where it is below `ttl`.
  probes::ProbeTiming probe;
  Failure failure = Failure::kBlackhole;
  Duration round_trip{};   // Of a probe.
  Duration publication{};  // From the verdict until every nameserver acts on it.
  Duration notice{};       // How far ahead a drain is ordered.
  // How long detection really took, where that is known.
  std::optional<Duration> detected_after;
  ClientMix clients{ClientClass{}};
};

// The parts of the worst case, in seconds.
struct WorstCase {
  double detection = 0;
  double resolver_cache = 0;
  double client_cache = 0;
  double connection_reuse = 0;

  struct Term {
    std::string_view name;
    double seconds;
  };
  [[nodiscard]] std::vector<Term> terms() const;
  [[nodiscard]] Term largest() const;
  [[nodiscard]] double total() const {
    return detection + resolver_cache + client_cache + connection_reuse;
  }
};

struct Prediction {
  Departure departure;
  // Of the slowest class that conforms. Absent when none does.
  std::optional<WorstCase> conforming;
  double unbounded_share = 0;  // The traffic that does not.

  // Infinite if any traffic is unbounded.
  [[nodiscard]] double worst() const;
};

// From the failure until the nameservers stop giving out the region.
Delay detection(const Conditions& conditions);

Prediction predict(const Conditions& conditions);

// The same detection, followed by routers that converge evenly over `convergence`.
Departure predict_anycast(const Conditions& conditions, Duration convergence);

// What so many cache entries cost the nameservers while nothing is wrong.
double queries_per_second(const Conditions& conditions, double cache_entries);

}  // namespace gslb::ttl
