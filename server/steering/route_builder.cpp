#include "server/steering/route_builder.h"

#include <algorithm>

#include "base/hash.h"
#include "server/steering/endpoint_health.h"
#include "server/steering/family_pool.h"

namespace gslb::steering {
namespace {

// One pool of a service's tree. Its leaves are among those of the outermost, from `first` on.
struct Level {
  const model::Pool& pool;
  model::EndpointId first = 0;
  // By Family: when the pools around it last regained their min_healthy.
  std::array<Time, 2> whole_since{};
};

// One endpoint of a level, as it was declared.
struct Child {
  const model::Endpoint* declared;
  const model::Pool* nested;
  model::EndpointId leaf;  // The first, for a nested pool.

  [[nodiscard]] bool serves(Family family) const {
    return nested != nullptr ? nested->serves(family) : declared->serves(family);
  }
};

std::vector<Child> children_of(const model::Pool& pool, model::EndpointId first) {
  std::vector<Child> children;
  children.reserve(pool.as_declared().size());
  for (const model::Endpoint& declared : pool.as_declared()) {
    const model::Pool* nested = pool.nested_at(children.size());
    children.push_back({&declared, nested, first});
    first += nested != nullptr ? nested->endpoints.size() : 1;
  }
  return children;
}

// An endpoint in one family, with the past that its Candidate leaves out.
struct EndpointState {
  const model::Endpoint* leaf;
  geo::RegionId region;
  bool is_standby;
  HealthRecord record;
};

// Whether the best that it has in `region`, or in all, has yet to be probed. Standbys do not count,
// nor does a new address in the place of one that was down.
bool awaits_verdict(const FamilyPool& pool, std::span<const EndpointState> states,
                    std::optional<geo::RegionId> region = std::nullopt) {
  std::optional<Standing> best;
  for (size_t at = 0; at < states.size(); ++at) {
    const Candidate& one = pool.candidates[at];
    if (one.standing.standby || states[at].record.is_out()) continue;
    if (region && one.region != *region) continue;
    best = std::min(one.standing, best.value_or(one.standing));
  }
  return best == Standing{.condition = Condition::kUnprobed};
}

// A standby that nothing watches is no better known than an endpoint without a verdict.
void doubt_unwatched(std::span<const size_t> standbys, FamilyPool& pool,
                     std::span<const EndpointState> states, model::Policy policy) {
  if (standbys.empty()) return;
  const bool all_await = awaits_verdict(pool, states);
  const bool covers_locally = policy == model::Policy::kNearest;
  for (const size_t position : standbys) {
    Candidate& standby = pool.candidates[position];
    if (all_await || (covers_locally && awaits_verdict(pool, states, standby.region))) {
      standby.standing.condition = std::max(standby.standing.condition, Condition::kUnprobed);
    }
  }
}

class RouteBuilder {
 public:
  RouteBuilder(const RouteInputs& inputs, const model::Service& service,
               std::string_view drained_as, const StandingOfName& standing_of)
      : given_(inputs),
        service_(service),
        pool_(*service.pool),
        health_(inputs.health.of(pool_)),
        drained_as_(drained_as) {
    leaves_.reserve(pool_.endpoints.size());
    for (const model::Endpoint& endpoint : pool_.endpoints) {
      Leaf& leaf = leaves_.emplace_back(
          Leaf{given_.drains.effect(drained_as_, endpoint, service_.ttl, given_.now)});
      good_until_ = std::min(good_until_, leaf.orders.next_change);
      if (!endpoint.cname.empty()) leaf.named = standing_of(endpoint.cname);
    }
  }

  std::shared_ptr<const Route> build() && {
    auto route = std::make_shared<Route>();
    fill(*route, {pool_}, nullptr);
    route->ramps_end = ramps_end_;
    route->good_until = good_until_;
    return route;
  }

 private:
  struct Leaf {
    DrainEffect orders;
    std::optional<Standing> named;  // That of the service that its cname names.
  };

  // `outer` is the pool in which this one lies, if any.
  void fill(Route& route, const Level& level, const model::Pool* outer) {
    const model::Pool& pool = level.pool;
    // A latency map is all in the view of the atlas.
    route.policy = model::ranks_regions(pool.policy) ? model::Policy::kNearest : pool.policy;
    route.priority = pool_.priority;
    route.all_down = pool_.all_down;
    route.split = pool.split;
    route.has_strict_rules = model::adds_strict_rules(pool, outer);
    route.answers = pool.answers;
    route.ttl = static_cast<uint32_t>(service_.ttl.count());
    route.min_ttl = static_cast<uint32_t>(service_.min_ttl.count());
    route.atlas_view = pool.atlas_view;
    route.geo = pool.geo;

    const std::vector<Child> children = children_of(pool, level.first);
    std::array<HealthRecord, 2> quorum{kAlwaysUp, kAlwaysUp};
    Level within = level;
    for (const Family family : kFamilies) {
      const auto index = static_cast<size_t>(family);
      if (pool.min_healthy != model::Quorum()) quorum[index] = record_of(pool, children, family);
      within.whole_since[index] = std::max(within.whole_since[index], quorum[index].back_at);
    }
    for (const Child& child : children) {
      if (child.nested == nullptr) continue;
      auto inner = std::make_unique<Route>();
      fill(*inner, {*child.nested, child.leaf, within.whole_since}, &pool);
      route.nested.push_back(std::move(inner));
    }
    const std::string prefix = outer != nullptr || pool.draws_by_name() ? pool.label() + " " : "";
    for (const Family family : kFamilies) {
      if (!pool.serves(family)) continue;
      add_candidates(route, within, children, family, prefix);
      for (Candidate& candidate : route.pools[static_cast<size_t>(family)].candidates) {
        Condition& condition = candidate.standing.condition;
        condition = std::max(condition, quorum[static_cast<size_t>(family)].condition);
        if (condition != Condition::kUp) candidate.may_move_soon = true;
      }
    }
    arrange(route, pool, level.first, given_.model.regions.size());
  }

  void add_candidates(Route& route, const Level& level, std::span<const Child> children,
                      Family family, std::string_view salt_prefix) {
    FamilyPool& pool = route.pools[static_cast<size_t>(family)];
    std::vector<EndpointState> states;
    std::vector<size_t> unwatched_standbys;
    states.reserve(children.size());
    pool.candidates.reserve(children.size());
    auto next_nested = route.nested.begin();
    for (const Child& child : children) {
      const Route* inner = child.nested != nullptr ? (next_nested++)->get() : nullptr;
      if (!child.serves(family)) continue;
      const model::Endpoint& declared = *child.declared;
      const model::Endpoint& leaf = pool_.endpoints[child.leaf];
      const HealthRecord record = record_of(level.pool, child, family);
      Limits limits{.max_share = declared.options->max_share};
      Candidate& candidate = pool.candidates.emplace_back(
          inner != nullptr ? make_branch(*inner, family)
                           : make_leaf(level, child.leaf, family, record, limits));
      candidate.region =
          declared.region == model::Endpoint::kNoRegion ? leaf.region : declared.region;
      candidate.standing.standby = declared.weight == 0;
      candidate.weight = std::max<double>(declared.weight, 1);
      const std::string_view place =
          inner != nullptr ? std::string_view() : given_.model.regions[leaf.region].name;
      candidate.salt = stable_hash(fmt::format("{}{}/{}", salt_prefix, place, declared.name));
      if (limits.slow_start.end() > given_.now || !limits.drains.empty() ||
          !limits.undrains.empty() || limits.max_share < 1 || limits.timed_out_at) {
        candidate.limits = std::make_unique<Limits>(std::move(limits));
      }
      if (candidate.standing.standby && !is_watched(child)) {
        unwatched_standbys.push_back(states.size());
      }
      states.push_back({&leaf, candidate.region, candidate.standing.standby, record});
    }
    doubt_unwatched(unwatched_standbys, pool, states, route.policy);
    if (auto addresses = of_family(pool_.fallback, family); !addresses.empty()) {
      pool.fallback = std::make_unique<SteeredAnswer>(
          make_answer(SteeredAnswer::kFallback, std::move(addresses), {}));
    }
    if (const Time lost_at = last_loss_of_a_region(states); is_recent(lost_at)) {
      pool.spread = track(spreading(lost_at, service_.ttl));
    }
  }

  // Whether a probe, another service or an operator vouches for any of it.
  [[nodiscard]] bool is_watched(const Child& child) const {
    const size_t count = child.nested != nullptr ? child.nested->endpoints.size() : 1;
    for (size_t id = child.leaf; id < child.leaf + count; ++id) {
      const auto& [orders, named] = leaves_[id];
      if (!pool_.probes_of(pool_.endpoints[id]).empty() || named || orders.forced_up) return true;
    }
    return false;
  }

  [[nodiscard]] EndpointHealth health_of(const model::Pool& level, model::EndpointId id,
                                         Family family) const {
    return {given_.health, pool_, id, family, pool_.exclusive || level.exclusive};
  }

  [[nodiscard]] HealthRecord record_of(const model::Pool& pool, std::span<const Child> children,
                                       Family family) const {
    std::vector<WeightedRecord> parts;
    size_t total = 0;
    for (const Child& child : children) {
      if (!child.serves(family)) continue;
      const size_t weight = pool.min_healthy.by_weight ? child.declared->weight : 1;
      parts.push_back({record_of(pool, child, family), weight});
      total += weight;
    }
    return at_least(pool.min_healthy.of(total), parts);
  }

  [[nodiscard]] HealthRecord record_of(const model::Pool& level, const Child& child,
                                       Family family) const {
    if (child.nested != nullptr) {
      return record_of(*child.nested, children_of(*child.nested, child.leaf), family);
    }
    const EndpointHealth health = health_of(level, child.leaf, family);
    const Leaf& leaf = leaves_[child.leaf];
    if (leaf.orders.forced_up && !health.is_unresolved()) return kAlwaysUp;
    const Condition named = leaf.named.value_or(Standing()).condition;
    return both(both(health.record(), {named, named}),
                given_.health.regions[pool_.endpoints[child.leaf].region]);
  }

  static Candidate make_branch(const Route& inner, Family family) {
    const Standing best = inner.pool(family).best;
    Candidate branch;
    branch.nested = &inner;
    branch.standing = best;
    branch.health = best.condition;
    return branch;
  }

  Candidate make_leaf(const Level& level, model::EndpointId id, Family family,
                      const HealthRecord& record, Limits& limits) {
    const model::Endpoint& endpoint = pool_.endpoints[id];
    const EndpointHealth health = health_of(level.pool, id, family);
    const auto& [orders, named] = leaves_[id];
    const Condition at_best = orders.held ? Condition::kUnprobed : Condition::kUp;
    Candidate candidate{
        .answer = make_answer(
            id, orders.forced_up ? of_family(endpoint.addresses, family) : health.best_addresses(),
            endpoint.cname),
        .standing = {.unresolved = health.is_unresolved(),
                     .drained = orders.drained || (named && named->drained),
                     .condition = std::max(record.condition, at_best),
                     .held = orders.held},
        .health = record.condition,
        .forced_up = orders.forced_up,
        .may_move_soon = orders.imminent || health.is_in_doubt()};
    if (level.pool.exclusive) return candidate;

    limits.drains = orders.ramps;
    for (const Ramp& ramp : limits.drains) track(ramp);
    if (!given_.model.regions[endpoint.region].load) return candidate;
    if (health.times_out() && !named) limits.timed_out_at = health.record().lost_at;
    if (candidate.standing.healthy()) {
      const Time whole_since = level.whole_since[static_cast<size_t>(family)];
      ease_in(limits, std::max({record.back_at, arrival_of(id), whole_since}), orders.releases,
              family);
    }
    return candidate;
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
        good_until_ = std::min(good_until_, giving_back.end());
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
          given_.model.regions[state.region].load) {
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
    if (given_.drains.was_drained(drained_as_, *lost.leaf, moment)) return false;
    bool had_clients = false;
    for (const auto& [leaf, region, is_standby, record] : states) {
      if (region != lost.region) continue;
      if (record.was_up_at(moment) && !given_.drains.was_drained(drained_as_, *leaf, moment)) {
        return false;
      }
      had_clients |= !is_standby;
    }
    return had_clients;
  }

  [[nodiscard]] bool is_recent(Time event) const {
    return !given_.settled && event != Time() && event + kLongestMove > given_.now;
  }

  Ramp track(const Ramp& ramp) {
    ramps_end_ = std::max(ramps_end_, ramp.end());
    return ramp;
  }

  const RouteInputs& given_;
  const model::Service& service_;
  const model::Pool& pool_;
  const PoolHealth& health_;
  std::string_view drained_as_;
  std::vector<Leaf> leaves_;  // By EndpointId.
  Time ramps_end_;
  Time good_until_ = kNever;
};

}  // namespace

std::shared_ptr<const Route> build_route(const RouteInputs& inputs, const model::Service& service,
                                         std::string_view drained_as,
                                         const StandingOfName& standing_of) {
  return RouteBuilder(inputs, service, drained_as, standing_of).build();
}

std::vector<IpAddress> of_family(std::vector<IpAddress> addresses, Family family) {
  std::erase_if(addresses, [&](const IpAddress& address) { return address.family() != family; });
  return addresses;
}

uint64_t fingerprint_of(std::span<const IpAddress> addresses, std::string_view cname) noexcept {
  uint64_t fingerprint = stable_hash(cname);
  for (const IpAddress& address : addresses) {
    fingerprint = mix(mix(fingerprint ^ address.high()) + address.low() + address.bytes().size());
  }
  return fingerprint;
}

SteeredAnswer make_answer(model::EndpointId endpoint, std::vector<IpAddress> addresses,
                          std::string_view cname) {
  const uint64_t fingerprint = fingerprint_of(addresses, cname);
  if (addresses.size() == 1) return {addresses.front(), endpoint, fingerprint};
  return {std::move(addresses), endpoint, fingerprint};
}

}  // namespace gslb::steering
