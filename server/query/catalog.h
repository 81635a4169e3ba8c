#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "geo/atlas.h"
#include "server/steering/plan.h"
#include "server/steering/table.h"
#include "zones/zone_set.h"

namespace gslb {

using CookieSecret = std::array<uint8_t, 16>;

// The `cname` of every alias endpoint, in wire form.
class AliasTargets {
 public:
  // Each `cname` must be one that Name::parse() accepts.
  explicit AliasTargets(const Plan& plan);

  [[nodiscard]] NameView of(ServiceId service, EndpointId endpoint) const noexcept {
    return NameView(targets_[first_of_service_[service] + endpoint]);
  }

 private:
  std::vector<uint32_t> first_of_service_;
  std::vector<std::vector<uint8_t>> targets_;
};

// Everything that one load of the configuration gives the responder.
struct Catalog {
  static constexpr size_t kMaxNsidSize = 128;

  // The zones' steered names come from steered_name() on the plan's services.
  Catalog(ZoneSet served_zones, std::shared_ptr<const Plan> steering_plan,
          std::shared_ptr<const Atlas> compiled_atlas);

  ZoneSet zones;
  std::shared_ptr<const Plan> plan;    // Never null.
  std::shared_ptr<const Atlas> atlas;  // Never null.
  AliasTargets alias_targets;
  std::string nsid;  // At most kMaxNsidSize bytes; if empty, the option is not answered.
  // The first signs, and all verify (RFC 9018 §5). With none, cookies are not answered.
  std::vector<CookieSecret> cookie_secrets;
};

// What ZoneSetBuilder needs to know of a service. Its name must be one that Name::parse() accepts.
SteeredName steered_name(const Service& service, ServiceId id, SourceLocation where);

struct Signatures;

// All that a worker needs to answer.
struct Snapshot {
  std::shared_ptr<const Catalog> catalog;  // Never null.
  // Made for the catalog's plan. While it is null, steered answers are SERVFAIL, "Not Ready".
  std::shared_ptr<const SteeringTable> table;
  // Made for the catalog. While it is null, so are answers that need it.
  std::shared_ptr<const Signatures> signatures;
};

}  // namespace gslb
