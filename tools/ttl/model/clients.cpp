#include "tools/ttl/model/clients.h"

#include "base/text.h"

namespace gslb::ttl {

std::optional<ClientMix> preset_mix(std::string_view name) {
  const std::string preset = to_lower(name);
  if (preset == "ideal") return ClientMix{ClientClass{}};
  if (preset == "browsers") return ClientMix{{.name = "browsers", .client_cache = 60s}};
  if (preset == "jvm") return ClientMix{{.name = "JVM services", .client_cache = 30s}};
  if (preset == "long-tail") {
    // The exponential that leaves 10% of traffic after 15 minutes, and 5% after an hour.
    return ClientMix{{.share = 0.874}, {.name = "long tail", .share = 0.126, .tail = 3900s}};
  }
  return std::nullopt;
}

}  // namespace gslb::ttl
