#include "server/steering/route_builder.h"

#include <algorithm>
#include <map>

#include "base/hash.h"

namespace gslb {
namespace {

const Candidate* earlier_self(const Pool& earlier, const Candidate& candidate, size_t position) {
  const auto& all = earlier.candidates;
  if (position < all.size() && all[position].salt == candidate.salt) return &all[position];
  const auto found = std::ranges::find(all, candidate.salt, &Candidate::salt);
  return found == all.end() ? nullptr : &*found;
}

// Orders the candidates by region, as first listed, and records where each region's begin.
void group_by_region(Pool& pool, size_t region_count) {
  pool.sites.resize(region_count);
  uint16_t seen = 0;
  for (const Candidate& candidate : pool.candidates) {
    Pool::Site& site = pool.sites[candidate.region];
    if (site.count++ == 0) site.first = seen++;
  }
  std::ranges::stable_sort(pool.candidates, {},
                           [&](const Candidate& one) { return pool.sites[one.region].first; });
  for (auto position = static_cast<uint16_t>(pool.candidates.size()); position-- > 0;) {
    pool.sites[pool.candidates[position].region].first = position;
  }
}

// A standby beside active endpoints covers for them in its own region, before traffic moves away.
void promote_local_standbys(Pool& pool) {
  std::map<RegionId, Standing> best_active;
  for (const Candidate& candidate : pool.candidates) {
    if (candidate.standing.standby) continue;
    Standing& best = best_active.emplace(candidate.region, candidate.standing).first->second;
    best = std::min(best, candidate.standing);
  }
  for (Candidate& candidate : pool.candidates) {
    const auto active = best_active.find(candidate.region);
    if (active != best_active.end() && candidate.standing < active->second) {
      candidate.standing.standby = false;
    }
  }
}

void apportion(Pool& pool) {
  std::map<std::pair<RegionId, Standing>, double> totals;
  for (const Candidate& one : pool.candidates) totals[{one.region, one.standing}] += one.weight;
  for (Candidate& one : pool.candidates) {
    one.portion = one.weight / totals[{one.region, one.standing}];
  }
}

void find_best(Pool& pool) {
  const auto best = std::ranges::min_element(pool.candidates, {}, &Candidate::standing);
  pool.best = best->standing;
  if (std::ranges::count(pool.candidates, pool.best, &Candidate::standing) == 1) {
    pool.sole = static_cast<uint16_t>(best - pool.candidates.begin());
  }
}

void mark_plain_sites(Pool& pool) {
  for (Pool::Site& site : pool.sites) {
    if (site.count != 1) continue;
    const Candidate& only = pool.candidates[site.first];
    site.is_plain = only.standing == pool.best && only.standing.healthy() && !only.may_move_soon &&
                    only.drains.empty() && only.answer.addresses.size() == 1;
    if (!site.is_plain) continue;
    site.endpoint = only.answer.endpoint;
    site.address = only.answer.addresses.front();
    site.fingerprint = only.answer.fingerprint;
    pool.warm_from = std::max({pool.warm_from, only.slow_start.end(), only.undraining.end()});
  }
}

class RouteBuilder {
 public:
  RouteBuilder(const Circumstances& circumstances, ServiceId service, const RouteState& previous)
      : given_(circumstances),
        service_(circumstances.plan.services[service]),
        members_(circumstances.health.members(service)),
        previous_(previous),
        state_{.no_slow_start_until = previous.no_slow_start_until} {
    // Clients never left while everything seemed down. Slow start would now send them all to
    // whichever region happened to be first back.
    if (previous.all_down) {
      state_.no_slow_start_until = given_.now + std::max<Duration>(service_.ttl, 10s);
    }
  }

  RouteState build() && {
    auto route = std::make_shared<Route>(Route{
        .policy = service_.policy,
        .priority = service_.priority,
        .all_down = service_.all_down,
        .has_strict_rules = service_.geo.any_strict(),
        .ttl = static_cast<uint32_t>(service_.ttl.count()),
        .min_ttl = static_cast<uint32_t>(service_.min_ttl.count()),
        .geo = service_.geo,
    });
    for (const Family family : kFamilies) {
      if (service_.serves(family)) route->pools[static_cast<size_t>(family)] = make_pool(family);
    }
    state_.route = std::move(route);
    return std::move(state_);
  }

 private:
  Pool make_pool(Family family) {
    Pool pool;
    pool.candidates.reserve(service_.endpoints.size());
    for (size_t id = 0; id < service_.endpoints.size(); ++id) {
      if (!service_.endpoints[id].serves(family)) continue;
      pool.candidates.push_back(make_candidate(static_cast<EndpointId>(id), family));
    }
    if (auto addresses = of_family(service_.fallback, family); !addresses.empty()) {
      pool.fallback = make_answer(SteeredAnswer::kFallback, std::move(addresses), {});
    }
    if (service_.policy == Policy::kNearest) {
      group_by_region(pool, given_.plan.regions.size());
      promote_local_standbys(pool);
    }
    apportion(pool);
    find_best(pool);
    state_.all_down |= pool.best.condition == Condition::kDown;

    if (previous_.route) follow_changes(pool, previous_.route->pool(family));
    catch_up(pool);
    note_ramps(pool);
    mark_plain_sites(pool);
    return pool;
  }

  Candidate make_candidate(EndpointId id, Family family) {
    const Endpoint& endpoint = service_.endpoints[id];
    DrainEffect drain = drain_effect(given_.drains, given_.plan, service_, endpoint, given_.now);
    state_.next_change = std::min(state_.next_change, drain.next_change);

    Candidate candidate{
        .region = endpoint.region,
        .standing = {.drained = drain.drained, .standby = endpoint.weight == 0},
        .may_move_soon = drain.imminent,
        .salt = stable_hash(given_.plan.regions[endpoint.region].name + "/" + endpoint.name),
        .weight = std::max<double>(endpoint.weight, 1),
        .drains = std::move(drain.ramps),
    };
    judge_health(candidate, id, family);
    if (given_.loads[endpoint.region].outlier.ejected) {
      candidate.standing.condition = std::max(candidate.standing.condition, Condition::kEjected);
    }
    candidate.may_move_soon |= candidate.standing.condition != Condition::kUp;
    return candidate;
  }

  // An endpoint is in the condition of its best addresses, and answers with those alone.
  void judge_health(Candidate& candidate, EndpointId id, Family family) const {
    const Endpoint& endpoint = service_.endpoints[id];
    const auto [first, last] =
        std::equal_range(members_.begin(), members_.end(), Member{.endpoint = id},
                         [](const Member& a, const Member& b) { return a.endpoint < b.endpoint; });
    std::vector<Member> members(first, last);
    std::erase_if(members, [&](const Member& member) {
      return member.address && member.address->family() != family;
    });

    Condition best = members.empty() ? Condition::kUp : Condition::kDown;
    for (const Member& member : members) {
      best = std::min(best, given_.health.condition(member));
    }
    std::vector<IpAddress> addresses = of_family(endpoint.addresses, family);
    for (const Member& member : members) {
      const Breaker& breaker = given_.health.status(member).breaker;
      const Condition condition = given_.health.condition(member);
      const bool outvoted = breaker.down() && condition == Condition::kUp;
      candidate.may_move_soon |= breaker.wavering() || outvoted;
      if (member.address && condition != best) std::erase(addresses, *member.address);
    }
    candidate.standing.condition = best;
    candidate.answer = make_answer(id, std::move(addresses), endpoint.cname);
  }

  void follow_changes(Pool& pool, const Pool& earlier) const {
    pool.spread = earlier.spread;
    for (size_t position = 0; position < pool.candidates.size(); ++position) {
      Candidate& candidate = pool.candidates[position];
      const Candidate* before = earlier_self(earlier, candidate, position);
      if (before == nullptr || !given_.plan.regions[candidate.region].load) continue;
      if (candidate.standing.healthy()) {
        ease_in(candidate, *before);
      } else if (before->standing.healthy() && lost_region(pool, candidate)) {
        pool.spread = spreading(given_.now, service_.ttl);
      }
    }
  }

  // With the moves that the rest of a fleet began before this node started.
  void catch_up(Pool& pool) const {
    for (Candidate& candidate : pool.candidates) {
      const auto [lost_at, back_at] = given_.loads[candidate.region].inherited;
      if (candidate.standing.healthy()) {
        if (candidate.slow_start.start < back_at) {
          candidate.slow_start = slow_start(back_at, service_.ttl);
        }
      } else if (pool.spread.start < lost_at &&
                 candidate.standing.condition > Condition::kUnprobed &&
                 lost_region(pool, candidate)) {
        pool.spread = spreading(lost_at, service_.ttl);
      }
    }
  }

  static bool lost_region(const Pool& pool, const Candidate& failed) {
    return !failed.standing.drained && !failed.standing.standby &&
           std::ranges::none_of(pool.candidates, [&](const Candidate& other) {
             return other.region == failed.region && other.standing.healthy();
           });
  }

  void ease_in(Candidate& candidate, const Candidate& before) const {
    if (before.standing.healthy()) {
      candidate.slow_start = before.slow_start;
      candidate.undraining = before.undraining;
      const double share_before = before.undrained_share(given_.now);
      if (share_before < candidate.undrained_share(given_.now)) {
        candidate.undraining = slow_start(given_.now, service_.ttl, share_before);
      }
    } else if (before.standing.condition != Condition::kUnprobed &&
               given_.now >= state_.no_slow_start_until) {
      candidate.slow_start = slow_start(given_.now, service_.ttl);
    }
  }

  void note_ramps(const Pool& pool) {
    Time& end = state_.ramps_end;
    end = std::max(end, pool.spread.end());
    for (const Candidate& candidate : pool.candidates) {
      end = std::max({end, candidate.slow_start.end(), candidate.undraining.end()});
      for (const Ramp& drain : candidate.drains) end = std::max(end, drain.end());
    }
  }

  const Circumstances& given_;
  const Service& service_;
  std::span<const Member> members_;
  const RouteState& previous_;
  RouteState state_;
};

}  // namespace

std::vector<IpAddress> of_family(std::vector<IpAddress> addresses, Family family) {
  std::erase_if(addresses, [&](const IpAddress& address) { return address.family() != family; });
  return addresses;
}

SteeredAnswer make_answer(EndpointId endpoint, std::vector<IpAddress> addresses,
                          std::string_view cname) {
  uint64_t fingerprint = stable_hash(cname);
  for (const IpAddress& address : addresses) {
    fingerprint = mix(mix(fingerprint ^ address.high()) + address.low() + address.bytes().size());
  }
  return {endpoint, std::move(addresses), fingerprint};
}

RouteState build_route(const Circumstances& circumstances, ServiceId service,
                       const RouteState& previous) {
  return RouteBuilder(circumstances, service, previous).build();
}

}  // namespace gslb
