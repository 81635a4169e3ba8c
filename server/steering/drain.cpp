#include "server/steering/drain.h"

#include <algorithm>

namespace gslb {

bool Drain::covers(const Plan& plan, const Service& steered, const Endpoint& target) const {
  return region == plan.regions[target.region].name &&
         (service.empty() || service == steered.name) &&
         (endpoint.empty() || endpoint == target.name);
}

void undo_clock_step(std::vector<Drain>& drains, Time now) {
  for (Drain& drain : drains) {
    const Duration ahead = std::max(drain.created_at - now, Duration{});
    drain.created_at -= ahead;
    drain.starts_at -= ahead;
    if (drain.ends_at) *drain.ends_at -= ahead;
  }
}

DrainEffect drain_effect(std::span<const Drain> drains, const Plan& plan, const Service& service,
                         const Endpoint& endpoint, Time now) {
  DrainEffect effect;
  for (const Drain& drain : drains) {
    if (drain.expired(now) || !drain.covers(plan, service, endpoint)) continue;
    const Ramp kept{drain.starts_at, drain.ramp, 1, 1 - drain.percent / 100};
    // Resolvers count whole seconds, and so may hold an answer for one more than its TTL.
    const Time run_up = drain.starts_at - service.ttl - 1s;

    effect.imminent |= run_up <= now && now < drain.starts_at;
    effect.drained |= kept.at(now) <= 0;
    if (now >= drain.starts_at) effect.ramps.push_back(kept);
    for (const Time moment : {run_up, kept.start, kept.end(), drain.ends_at.value_or(kNever)}) {
      if (moment > now) effect.next_change = std::min(effect.next_change, moment);
    }
  }
  return effect;
}

}  // namespace gslb
