#include "server/steering/route_builder.h"

#include <algorithm>

#include "base/hash.h"
#include "server/steering/family_pool.h"

namespace gslb::steering {
namespace {

// An endpoint in one family, with the past that its Candidate leaves out.
struct EndpointState {
  const model::Endpoint* endpoint;
  HealthRecord record;
};

class RouteBuilder {
 public:
  RouteBuilder(const RouteInputs& inputs, const model::Service& service,
               std::string_view drained_as)
      : given_(inputs),
        service_(service),
        pool_(*service.pool),
        health_(inputs.health.of(pool_)),
        drained_as_(drained_as),
        route_(std::make_shared<Route>(Route{
            .policy = pool_.policy,
            .priority = pool_.priority,
            .all_down = pool_.all_down,
            .has_strict_rules = pool_.geo.any_strict(),
            .ttl = static_cast<uint32_t>(service.ttl.count()),
            .min_ttl = static_cast<uint32_t>(service.min_ttl.count()),
            .atlas_view = pool_.atlas_view,
            .geo = pool_.geo,
        })) {}

  std::shared_ptr<const Route> build() && {
    for (const Family family : kFamilies) {
      if (pool_.serves(family)) fill(route_->pools[static_cast<size_t>(family)], family);
    }
    return std::move(route_);
  }

 private:
  void fill(FamilyPool& pool, Family family) {
    std::vector<EndpointState> states;
    states.reserve(pool_.endpoints.size());
    pool.candidates.reserve(pool_.endpoints.size());
    for (size_t index = 0; index < pool_.endpoints.size(); ++index) {
      const auto id = static_cast<model::EndpointId>(index);
      if (!pool_.endpoints[id].serves(family)) continue;
      states.push_back({&pool_.endpoints[id], record_of(id, family)});
      pool.candidates.push_back(make_candidate(id, family, states.back().record));
    }
    if (auto addresses = of_family(pool_.fallback, family); !addresses.empty()) {
      pool.fallback = make_answer(SteeredAnswer::kFallback, std::move(addresses), {});
    }
    if (const Time lost_at = last_loss_of_a_region(states); is_recent(lost_at)) {
      pool.spread = track(spreading(lost_at, service_.ttl));
    }
    arrange(pool, pool_, given_.model.regions.size());
  }

  // An endpoint is as well as the best of its addresses, unless its region is ejected.
  [[nodiscard]] HealthRecord record_of(model::EndpointId id, Family family) const {
    std::optional<HealthRecord> record;
    for (const Member& member : given_.health.members(pool_, id)) {
      if (!member.counts_for(pool_, family)) continue;
      const HealthRecord& own = given_.health.target(member).record;
      record = record ? either(*record, own) : own;
    }
    return both(record.value_or(kAlwaysUp), given_.health.regions[pool_.endpoints[id].region]);
  }

  Candidate make_candidate(model::EndpointId id, Family family, const HealthRecord& record) {
    const model::Endpoint& endpoint = pool_.endpoints[id];
    DrainEffect drain = given_.drains.effect(drained_as_, endpoint, service_.ttl, given_.now);
    route_->good_until = std::min(route_->good_until, drain.next_change);

    Candidate candidate{
        .region = endpoint.region,
        .standing = {drain.drained, record.condition, endpoint.weight == 0},
        .may_move_soon = drain.imminent || record.condition != Condition::kUp,
        .salt = stable_hash(given_.model.regions[endpoint.region].name + "/" + endpoint.name),
        .weight = std::max<double>(endpoint.weight, 1),
    };
    choose_addresses(candidate, id, family);

    Limits limits{.drains = std::move(drain.ramps)};
    for (const Ramp& ramp : limits.drains) track(ramp);
    if (candidate.standing.healthy() && given_.model.regions[endpoint.region].load) {
      ease_in(limits, std::max(record.back_at, arrival_of(id)), drain.releases, family);
    }
    if (limits.slow_start.end() > given_.now || !limits.drains.empty() ||
        !limits.undrains.empty()) {
      candidate.limits = std::make_unique<Limits>(std::move(limits));
    }
    return candidate;
  }

  // It answers with its best addresses alone.
  void choose_addresses(Candidate& candidate, model::EndpointId id, Family family) const {
    const model::Endpoint& endpoint = pool_.endpoints[id];
    const std::span<const Member> members = given_.health.members(pool_, id);
    Condition best = Condition::kDown;
    for (const Member& member : members) {
      if (!member.counts_for(pool_, family)) continue;
      best = std::min(best, given_.health.target(member).record.condition);
    }
    std::vector<IpAddress> addresses = of_family(endpoint.addresses, family);
    for (const Member& member : members) {
      if (!member.counts_for(pool_, family)) continue;
      const Target& target = given_.health.target(member);
      const probes::Breaker& breaker = target.status.breaker;
      const bool kept_up = breaker.down() && target.record.condition == Condition::kUp;
      candidate.may_move_soon |= breaker.wavering() || kept_up;
      const std::optional<IpAddress> address = member.address(pool_);
      if (address && target.record.condition != best) std::erase(addresses, *address);
    }
    candidate.answer = make_answer(id, std::move(addresses), endpoint.cname);
  }

  [[nodiscard]] Time arrival_of(model::EndpointId id) const {
    const auto found = std::ranges::find(health_.arrivals, id, &Arrival::endpoint);
    return found == health_.arrivals.end() ? Time() : found->at;
  }

  void ease_in(Limits& limits, Time back_at, std::span<const DrainEffect::Release> releases,
               Family family) {
    if (given_.settled) return;
    for (const auto& [at, share] : releases) {
      const Ramp giving_back = slow_start(at, service_.ttl, share);
      if (share <= 0) {
        back_at = std::max(back_at, at);
      } else if (giving_back.end() > given_.now) {
        limits.undrains.push_back(track(giving_back));
        // Standbys stop covering then, and scopes widen again.
        route_->good_until = std::min(route_->good_until, giving_back.end());
      }
    }
    if (is_recent(back_at) && !follows_total_outage(back_at, family)) {
      limits.slow_start = track(slow_start(back_at, service_.ttl));
    }
  }

  // Clients never left while everything seemed down. Slow start would send them all to whichever
  // region happened to be first back.
  [[nodiscard]] bool follows_total_outage(Time back_at, Family family) const {
    const HealthRecord& whole = health_.families[static_cast<size_t>(family)];
    return whole.is_out() || back_at < whole.back_at + std::max<Duration>(service_.ttl, 10s);
  }

  // When a region with a feed last had to give up all its clients, without anyone's having asked.
  [[nodiscard]] Time last_loss_of_a_region(std::span<const EndpointState> states) const {
    std::vector<const EndpointState*> lost;
    for (const EndpointState& state : states) {
      const HealthRecord& record = state.record;
      if (is_recent(record.lost_at) && !record.was_up_at(record.lost_at) &&
          given_.model.regions[state.endpoint->region].load) {
        lost.push_back(&state);
      }
    }
    std::ranges::sort(lost, std::greater(),
                      [](const EndpointState* one) { return one->record.lost_at; });
    const auto latest = std::ranges::find_if(
        lost, [&](const EndpointState* one) { return took_its_region(*one, states); });
    return latest == lost.end() ? Time() : (*latest)->record.lost_at;
  }

  [[nodiscard]] bool took_its_region(const EndpointState& lost,
                                     std::span<const EndpointState> states) const {
    const Time moment = lost.record.lost_at;
    if (given_.drains.was_drained(drained_as_, *lost.endpoint, moment)) return false;
    bool had_clients = false;
    for (const auto& [endpoint, record] : states) {
      if (endpoint->region != lost.endpoint->region) continue;
      if (record.was_up_at(moment) && !given_.drains.was_drained(drained_as_, *endpoint, moment)) {
        return false;
      }
      had_clients |= endpoint->weight > 0;
    }
    return had_clients;
  }

  [[nodiscard]] bool is_recent(Time event) const {
    return !given_.settled && event != Time() && event + kLongestMove > given_.now;
  }

  Ramp track(const Ramp& ramp) {
    route_->ramps_end = std::max(route_->ramps_end, ramp.end());
    return ramp;
  }

  const RouteInputs& given_;
  const model::Service& service_;
  const model::Pool& pool_;
  const PoolHealth& health_;
  std::string_view drained_as_;
  std::shared_ptr<Route> route_;
};

}  // namespace

std::vector<IpAddress> of_family(std::vector<IpAddress> addresses, Family family) {
  std::erase_if(addresses, [&](const IpAddress& address) { return address.family() != family; });
  return addresses;
}

SteeredAnswer make_answer(model::EndpointId endpoint, std::vector<IpAddress> addresses,
                          std::string_view cname) {
  uint64_t fingerprint = stable_hash(cname);
  for (const IpAddress& address : addresses) {
    fingerprint = mix(mix(fingerprint ^ address.high()) + address.low() + address.bytes().size());
  }
  if (addresses.size() == 1) return {addresses.front(), endpoint, fingerprint};
  return {std::move(addresses), endpoint, fingerprint};
}

const std::shared_ptr<const Route>& PoolRoutes::route_for(const model::Service& service,
                                                          const RouteInputs& inputs) {
  const model::Pool& pool = *service.pool;
  // A shared pool's first route is always one without any service's own drains.
  if (routes_.empty()) add(service, pool.is_shared ? "" : service.name, inputs);
  if (!pool.is_shared) return common();

  const std::string_view drained_as =
      inputs.drains.names(service.name) ? std::string_view(service.name) : "";
  for (const auto& [for_service, route] : routes_) {
    if (for_service == drained_as && route->ttl == service.ttl.count() &&
        route->min_ttl == service.min_ttl.count()) {
      return route;
    }
  }
  return add(service, drained_as, inputs);
}

const std::shared_ptr<const Route>& PoolRoutes::add(const model::Service& service,
                                                    std::string_view drained_as,
                                                    const RouteInputs& inputs) {
  auto route = RouteBuilder(inputs, service, drained_as).build();
  return routes_.emplace_back(drained_as, std::move(route)).second;
}

}  // namespace gslb::steering
