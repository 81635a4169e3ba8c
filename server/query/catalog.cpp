#include "server/query/catalog.h"

#include <utility>

namespace gslb {

AliasTargets::AliasTargets(const Plan& plan) {
  for (const Service& service : plan.services) {
    first_of_service_.push_back(targets_.size());
    if (!service.is_alias()) continue;
    for (const Endpoint& endpoint : service.endpoints) {
      const Name target = *Name::parse(endpoint.cname);
      targets_.emplace_back(target.wire().begin(), target.wire().end());
    }
  }
}

Catalog::Catalog(ZoneSet served_zones, std::shared_ptr<const Plan> steering_plan,
                 std::shared_ptr<const Atlas> compiled_atlas)
    : zones(std::move(served_zones)),
      plan(std::move(steering_plan)),
      atlas(std::move(compiled_atlas)),
      alias_targets(*plan) {}

SteeredName steered_name(const Service& service, ServiceId id, SourceLocation where) {
  return {.name = *Name::parse(service.name),
          .service = id,
          .has_a = service.serves(Family::kIpv4),
          .has_aaaa = service.serves(Family::kIpv6),
          .is_alias = service.is_alias(),
          .address_hints = service.address_hints,
          .where = std::move(where)};
}

}  // namespace gslb
