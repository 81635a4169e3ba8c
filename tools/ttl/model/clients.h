#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

namespace gslb::ttl {

// Traffic that holds on to an answer in one way. The default is a busy resolver that honours the
// TTL, with clients that keep nothing of their own.
struct ClientClass {
  std::string name = "ordinary clients";
  double share = 1;  // Of all traffic.

  Duration resolver_floor{};          // The resolver raises shorter TTLs to this.
  std::optional<double> lookup_rate;  // A second, at one cache entry. Absent: it is never idle.
  bool serve_stale = false;           // The lookup that finds an entry expired still gets it.
  Duration client_cache{};            // Whatever the TTL says.
  Duration connection_lifetime{};

  // These two replace all of the above.
  std::optional<Duration> tail;  // It leaves at random, after this long on average.
  bool pinned = false;           // It never asks again.

  // Whether there is a time by which all of it has left.
  [[nodiscard]] bool conforms() const { return !tail && !pinned && !serve_stale; }
};

// The shares add up to 1.
using ClientMix = std::vector<ClientClass>;

inline constexpr std::string_view kPresetNames = "ideal, browsers, jvm or long-tail";
// docs/failover.md says what each rests on.
std::optional<ClientMix> preset_mix(std::string_view name);

}  // namespace gslb::ttl
