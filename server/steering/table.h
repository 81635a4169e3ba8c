#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/ip.h"
#include "geo/atlas.h"
#include "server/steering/plan.h"

namespace gslb {

struct Client {
  IpAddress resolver;
  // From EDNS Client Subnet, unless its source length is 0. Neither address is IPv4-mapped.
  std::optional<Prefix> subnet;
};

// One RRset that a service can give.
struct SteeredAnswer {
  static constexpr EndpointId kFallback = UINT16_MAX;

  EndpointId endpoint = kFallback;
  std::vector<IpAddress> addresses;  // Of one family; empty when the endpoint is an alias.
  uint64_t fingerprint = 0;          // Equal for equal RRsets, in any table.
};

struct Decision {
  const SteeredAnswer* answer = nullptr;  // Null means SERVFAIL, which `all_down` asked for.
  uint32_t ttl = 0;
  uint8_t scope = 0;  // In the bits of Client::subnet's family; 0 when the subnet played no part.
};

// The steering state at one moment. Immutable, so that any thread may ask it.
class SteeringTable {
 public:
  // Never locks or allocates. The service must serve `family`.
  [[nodiscard]] Decision decide(const Atlas& atlas, ServiceId service, Family family,
                                const Client& client) const noexcept;
};

}  // namespace gslb
