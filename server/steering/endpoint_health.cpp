#include "server/steering/endpoint_health.h"

#include <algorithm>

#include "base/fixed_list.h"
#include "server/model/limits.h"
#include "server/steering/route_builder.h"

namespace gslb::steering {

EndpointHealth::EndpointHealth(const Health& health, const model::Pool& pool, model::EndpointId id,
                               Family family, bool must_not_flap)
    : health_(health),
      pool_(pool),
      endpoint_(pool.endpoints[id]),
      members_(health.members(pool, id)),
      family_(family) {
  const bool is_alias = !endpoint_.options->alias.empty();
  if (is_alias && std::ranges::count(endpoint_.addresses, family, &IpAddress::family) == 0) {
    is_unresolved_ = true;
    record_ = {Condition::kDown, Condition::kDown};
    return;
  }
  FixedList<WeightedRecord, limit::kAddresses> addresses;
  for (const Member& member : members_) {
    if (!member.counts_for(pool, family)) continue;
    const Target& target = health.target(member);
    const probes::Breaker& breaker = target.status.breaker;
    const bool kept_up = breaker.down() && target.record.condition == Condition::kUp;
    is_in_doubt_ |= breaker.wavering() || kept_up;
    is_rebuffed_ |= breaker.rebuffed();
    if (member.probe == 0) {
      addresses.add({target.record});
    } else {
      addresses.back().record = both(addresses.back().record, target.record);
    }
  }
  record_ = at_least(endpoint_.options->min_healthy.of(addresses.size()), addresses);
  worst_served_ = record_.condition;
  if ((is_alias || must_not_flap) && record_.condition == Condition::kUnprobed) {
    record_.condition = record_.last_known;
  }
}

std::vector<IpAddress> EndpointHealth::best_addresses() const {
  std::vector<IpAddress> addresses = of_family(endpoint_.addresses, family_);
  for (const Member& member : members_) {
    const std::optional<IpAddress> address = member.address(pool_);
    if (address && health_.target(member).record.condition > worst_served_) {
      std::erase(addresses, *address);
    }
  }
  return addresses;
}

}  // namespace gslb::steering
