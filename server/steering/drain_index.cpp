#include "server/steering/drain_index.h"

#include <algorithm>

#include "server/steering/hold_identity.h"

namespace gslb::steering {
namespace {

Ramp share_kept_under(const Drain& drain) {
  return {drain.starts_at, drain.ramp, 1, 1 - drain.percent / 100};
}

// Force-ups and holds take effect whole, and at once.
void add_override(const Drain& order, Duration ttl, Time now, DrainEffect& effect) {
  const bool is_hold = order.kind == OrderKind::kHold;
  if (order.expired(now)) {
    if (is_hold) effect.releases.push_back({*order.ends_at, 0});
    return;
  }
  (is_hold ? effect.held : effect.forced_up) = true;
  if (!order.ends_at) return;
  // Its end may move clients, as the start of a drain does.
  const Time run_up = *order.ends_at - ttl - 1s;
  effect.imminent |= run_up <= now;
  effect.next_change = std::min(effect.next_change, run_up > now ? run_up : *order.ends_at);
}

}  // namespace

DrainIndex::DrainIndex(const model::Model& model, std::span<const Drain> drains,
                       std::span<const Drain> ended)
    : by_region_(model.regions.size()) {
  const auto add = [&](const Drain& drain) {
    const std::optional<geo::RegionId> region = model.find_region(drain.region);
    if (!region) return;
    by_region_[*region].push_back(drain);
    if (!drain.service.empty()) services_.insert(drain.service);
  };
  for (const std::span<const Drain> some : {drains, ended}) {
    for (const Drain& drain : some) {
      if (drain.kind == OrderKind::kHold) {
        std::ranges::for_each(follow_hold(drain, model), add);
      } else {
        add(drain);
      }
    }
  }
}

DrainEffect DrainIndex::effect(std::string_view service, const model::Endpoint& endpoint,
                               Duration ttl, Time now) const {
  DrainEffect effect;
  for (const Drain& drain : by_region_[endpoint.region]) {
    if (!drain.covers_in_region(service, endpoint.name)) continue;
    if (drain.kind != OrderKind::kDrain) {
      add_override(drain, ttl, now, effect);
      continue;
    }
    const Ramp kept = share_kept_under(drain);
    if (drain.expired(now)) {
      const Time end = *drain.ends_at;
      if (end >= drain.starts_at) effect.releases.push_back({end, kept.at(end)});
      continue;
    }
    // Resolvers count whole seconds, and so may hold an answer for one more than its TTL.
    const Time run_up = drain.starts_at - ttl - 1s;

    effect.imminent |= run_up <= now && now < drain.starts_at;
    effect.drained |= now >= drain.starts_at && kept.at(now) <= 0;
    if (now >= drain.starts_at) effect.ramps.push_back(kept);
    for (const Time moment : {run_up, kept.start, kept.end(), drain.ends_at.value_or(kNever)}) {
      if (moment > now) effect.next_change = std::min(effect.next_change, moment);
    }
  }
  return effect;
}

bool DrainIndex::was_drained(std::string_view service, const model::Endpoint& endpoint,
                             Time moment) const {
  return std::ranges::any_of(by_region_[endpoint.region], [&](const Drain& drain) {
    return drain.kind == OrderKind::kDrain && drain.covers_in_region(service, endpoint.name) &&
           !drain.expired(moment) && share_kept_under(drain).at(moment) <= 0;
  });
}

}  // namespace gslb::steering
