#include "server/steering/table.h"

#include <algorithm>

#include "server/steering/client_location.h"
#include "server/steering/subnet_dice.h"
#include "server/steering/trace.h"

namespace gslb::steering {
namespace {

constexpr size_t kSitesFetched = 8;
constexpr uint64_t kDrainSalt = stable_hash("drain");
constexpr uint64_t kLastResortSalt = stable_hash("last resort");
constexpr double kNegligibleShare = 1e-9;
constexpr uint64_t kSpreadSalt = stable_hash("spread");

// The peers among which a client is placed by weight: a region's endpoints, or under the failover
// policy a single one.
using Peers = std::span<const Candidate>;

// One decision, in the order of precedence that docs/steering.md gives.
class Choice {
 public:
  Choice(const Table& table, const geo::Atlas& atlas, model::ServiceId service, Family family,
         const Client& client) noexcept
      : table_(table),
        route_(*table.routes[service]),
        pool_(route_.pool(family)),
        client_(client),
        where_(atlas.view(route_.atlas_view)),
        dice_(client) {}

  Decision decide() noexcept {
    if (route_.has_strict_rules || (route_.policy == model::Policy::kNearest && !pool_.sole)) {
      where_.locate(client_, route_.geo);
    }
    standing_ = best_standing();

    Decision decision{.ttl = route_.min_ttl};
    if (follows_all_down_rule()) {
      method_ = Method::kAllDownRule;
      if (route_.all_down == model::AllDown::kFallback) decision.answer = &*pool_.fallback;
    } else {
      const Candidate& chosen = choose();
      decision.answer = &chosen.answer;
      if (!chosen.may_move_soon) decision.ttl = route_.ttl;
    }
    if (client_.subnet) decision.scope = std::max(where_.scope(), dice_.scope());
    if (const SteeredAnswer* answer = decision.answer) {
      decision.endpoint = answer->endpoint;
      decision.addresses = answer->addresses();
      decision.fingerprint = answer->fingerprint;
    }
    return decision;
  }

  Trace explain() {
    Trace trace{.decision = decide(), .method = method_, .all_down = all_down()};
    trace.hashed = dice_.used();
    trace.home = home_;
    if (route_.policy == model::Policy::kNearest) where_.locate(client_, route_.geo);
    trace.located_by = where_.located_by();
    trace.rules = where_.rules();
    std::vector<bool> listed(pool_.candidates.size());
    for_peers_in_order([&](Peers peers) {
      for (const Candidate& candidate : peers) {
        if (listed[&candidate - pool_.candidates.data()]) break;
        listed[&candidate - pool_.candidates.data()] = true;
        trace.steps.push_back({&candidate, obstacle(candidate)});
      }
      return false;
    });
    return trace;
  }

 private:
  [[nodiscard]] bool fenced() const { return where_.rules().fence != nullptr; }
  [[nodiscard]] bool all_down() const { return standing_.condition == Condition::kDown; }

  [[nodiscard]] Standing best_standing() const {
    return fenced() ? pool_.best_within(where_.rules().fence->regions) : pool_.best;
  }

  // Fallback addresses lie in no region, so a client under a strict rule is never sent to them.
  [[nodiscard]] bool follows_all_down_rule() const {
    return all_down() &&
           (route_.all_down == model::AllDown::kServfail || (pool_.fallback && !fenced()));
  }

  const Candidate& choose() {
    if (pool_.sole && !fenced()) {
      method_ = Method::kOnlyChoice;
      return pool_.candidates[*pool_.sole];
    }
    const Candidate* chosen =
        route_.policy == model::Policy::kWeighted ? by_weight() : first_willing();
    if (chosen == nullptr) chosen = &least_bad();
    // A wide answer from here would stand in for the /24s of a nameserver that is shedding.
    if (!table_.regions[chosen->region].at_ease && !all_down()) dice_.narrow();
    return *chosen;
  }

  const Candidate* by_weight() {
    method_ = Method::kByWeight;
    const Candidate* drawn = dice_.draw(pool_.candidates, [&](const Candidate& candidate) {
      return obstacle_before_load(candidate) == Obstacle::kNone ? candidate.weight : 0;
    });
    if (drawn == nullptr || admits(*drawn)) return drawn;
    home_ = drawn;
    return draw_with(Obstacle::kNone, pool_.candidates);
  }

  const Candidate* first_willing() {
    const Candidate* chosen = nullptr;
    bool had_first_choice = false;
    for_peers_in_order([&](Peers peers) {
      chosen = draw_with(Obstacle::kNone, peers);
      if (chosen != nullptr) return true;
      if (home_ == nullptr) home_ = draw_with(Obstacle::kLoad, peers);
      if (!had_first_choice && could_be_first_choice(peers)) {
        had_first_choice = true;
        chosen = spread_from(peers.front().region);
      }
      return chosen != nullptr;
    });
    return chosen;
  }

  [[nodiscard]] bool could_be_first_choice(Peers peers) const {
    return std::ranges::any_of(peers, [&](const Candidate& candidate) {
      return !candidate.standing.standby && where_.may_use(candidate.region);
    });
  }

  template <typename Take>
  void for_peers_in_order(Take take) {
    const bool by_region = route_.policy == model::Policy::kNearest;
    if (by_region && where_.located_by() != LocatedBy::kNothing) {
      where_.rank(*table_.neighbours,
                  [&](geo::RegionId region) { return take(pool_.in_region(region)); });
      return;
    }
    for (Peers rest = pool_.candidates; !rest.empty();) {
      const Peers peers = by_region ? pool_.in_region(rest.front().region) : rest.first(1);
      if (take(peers)) return;
      rest = rest.subspan(peers.size());
    }
  }

  const Candidate* draw_with(Obstacle wanted, Peers peers) {
    return dice_.draw(peers, [&](const Candidate& candidate) {
      return obstacle(candidate) == wanted ? candidate.weight : 0;
    });
  }

  const Candidate* spread_from(geo::RegionId refuser) {
    if (route_.policy != model::Policy::kNearest || all_down() ||
        !table_.regions[refuser].has_feed) {
      return nullptr;
    }
    if (home_ == nullptr && !table_.regions[refuser].doors[client_.kind()].spreads) return nullptr;
    double share = pool_.spread.at(table_.now);
    for (const Candidate& candidate : pool_.candidates) {
      share = std::max(share, table_.regions[candidate.region].spread.at(table_.now));
    }
    if (!dice_.falls_within(share, kSpreadSalt)) return nullptr;

    const Candidate* chosen = dice_.draw(pool_.candidates, [&](const Candidate& candidate) {
      if (candidate.region == refuser || !eligible(candidate)) return 0.0;
      const double size = size_of(candidate) * std::min(admit(candidate), warmth(candidate));
      if (home_ != nullptr) return welcomes(candidate) ? size : 0;
      return size * table_.regions[candidate.region].roominess;
    });
    if (chosen != nullptr) method_ = Method::kSpread;
    return chosen;
  }

  // Load only redistributes: a client whom every region refuses must still go somewhere.
  const Candidate& least_bad() {
    method_ = Method::kNoneAdmits;
    if (home_ != nullptr) return last_resort();
    const Candidate* chosen = dice_.draw(pool_.candidates, [&](const Candidate& candidate) {
      // Drains are skipped when they would leave nothing, so no weight here may be zero.
      constexpr double kLeastWeight = 1e-9;
      if (!eligible(candidate)) return 0.0;
      return std::max(size_of(candidate) * warmth(candidate), kLeastWeight);
    });
    // No Model has a strict rule that leaves a client no endpoint.
    CHECK(chosen != nullptr);
    return *chosen;
  }

  // Each region's share of guests is a share of all of them, but a region is asked only by those
  // that the ones before have refused. What room that leaves unused is given out here.
  const Candidate& last_resort() {
    const auto share_of = [&](const Candidate& candidate) {
      if (candidate.region == home_->region || !eligible(candidate)) return 0.0;
      return std::min({door(candidate).guests, admit(candidate), warmth(candidate)}) *
             undrained(candidate) * candidate.portion;
    };
    double room = 0;
    double refused = 1;
    for (const Candidate& candidate : pool_.candidates) {
      room += share_of(candidate);
      refused *= 1 - share_of(candidate);
    }
    const double unused = std::min(room, 1.0) - (1 - refused);
    if (unused > kNegligibleShare && dice_.falls_within(unused / refused, kLastResortSalt)) {
      method_ = Method::kSpread;
      return *dice_.draw(pool_.candidates, share_of);
    }
    // A region that is starting slowly is spared only while another has room.
    const Candidate* warming = dice_.draw(pool_.candidates, [&](const Candidate& candidate) {
      const bool has_room = obstacle(candidate) == Obstacle::kSlowStart && admits(candidate);
      return has_room ? size_of(candidate) : 0;
    });
    return warming != nullptr ? *warming : *home_;
  }

  [[nodiscard]] bool eligible(const Candidate& candidate) const {
    return candidate.standing == standing_ && where_.may_use(candidate.region);
  }

  Obstacle obstacle(const Candidate& candidate) {
    const Obstacle first = obstacle_before_load(candidate);
    return first != Obstacle::kNone || admits(candidate) ? first : Obstacle::kLoad;
  }

  Obstacle obstacle_before_load(const Candidate& candidate) {
    if (!where_.may_use(candidate.region)) return Obstacle::kStrictRule;
    if (candidate.standing != standing_ && !(pool_.standbys_cover && stands_in(candidate))) {
      return shortfall(candidate.standing);
    }
    if (!keeps_client(candidate)) return Obstacle::kPartialDrain;

    const uint64_t salt = table_.regions[candidate.region].salt;
    // One salt for both, so that the tighter of the two limits holds, and not their product.
    return dice_.falls_within(warmth(candidate), salt) ? Obstacle::kNone : Obstacle::kSlowStart;
  }

  bool admits(const Candidate& candidate) {
    const uint64_t salt = table_.regions[candidate.region].salt;
    const bool below_admit = dice_.falls_within(admit(candidate), salt);
    if (home_ != nullptr) return below_admit && welcomes(candidate);
    return below_admit || (dice_.falls_within(door(candidate).kept_to[priority()], salt) &&
                           !dice_.falls_within(door(candidate).kept_from[priority()], salt));
  }

  // Whether it has room for this client, whom another has turned away.
  bool welcomes(const Candidate& candidate) {
    return candidate.region == home_->region ||
           dice_.falls_within(door(candidate).guests, table_.regions[candidate.region].salt);
  }

  bool keeps_client(const Candidate& candidate) {
    return dice_.falls_within(undrained(candidate),
                              table_.regions[candidate.region].salt ^ kDrainSalt);
  }

  // To the clients whom it turns away a partial drain is a whole one, so a standby takes them once
  // none of the endpoints for which it stands by will.
  bool stands_in(const Candidate& standby) {
    if (standby.standing != Standing{standing_.drained, standing_.condition, true}) return false;
    const auto is_eligible = [&](const Candidate& one) { return eligible(one); };
    Peers covered = pool_.candidates;
    if (route_.policy == model::Policy::kNearest &&
        std::ranges::any_of(pool_.in_region(standby.region), is_eligible)) {
      covered = pool_.in_region(standby.region);
    }
    return std::ranges::none_of(
        covered, [&](const Candidate& one) { return eligible(one) && keeps_client(one); });
  }

  [[nodiscard]] Obstacle shortfall(Standing standing) const {
    if (standing.drained != standing_.drained) return Obstacle::kDrained;
    if (standing.condition == standing_.condition) return Obstacle::kStandby;
    if (standing.condition == Condition::kUnprobed) return Obstacle::kUnprobed;
    return standing.condition == Condition::kEjected ? Obstacle::kEjected : Obstacle::kDown;
  }

  [[nodiscard]] double undrained(const Candidate& candidate) const {
    return standing_.drained ? 1 : candidate.undrained_share(table_.now);
  }

  // With everything down, what the feeds last said means little, and answers keep their geography.
  [[nodiscard]] double admit(const Candidate& candidate) const {
    return all_down() ? 1 : door(candidate).admit[priority()];
  }

  [[nodiscard]] const Door& door(const Candidate& candidate) const {
    return table_.regions[candidate.region].doors[client_.kind()];
  }

  [[nodiscard]] size_t priority() const { return static_cast<size_t>(route_.priority); }

  [[nodiscard]] double warmth(const Candidate& candidate) const {
    const bool eases_in = candidate.limits && !table_.regions[candidate.region].skips_slow_start;
    return eases_in ? candidate.limits->slow_start.at(table_.now) : 1;
  }

  [[nodiscard]] double size_of(const Candidate& candidate) const {
    const double size = route_.policy == model::Policy::kWeighted
                            ? candidate.weight
                            : table_.regions[candidate.region].capacity * candidate.portion;
    return size * undrained(candidate);
  }

  const Table& table_;
  const Route& route_;
  const FamilyPool& pool_;
  const Client& client_;
  ClientLocation where_;
  SubnetDice dice_;
  Standing standing_;
  Method method_ = Method::kInOrder;
  const Candidate* home_ = nullptr;  // The first to have turned the client away for load alone.
};

// The common case, decided as Choice would: the client's favourite region takes all comers.
// It has no answer when that is not so.
Decision decide_plainly(const Table& table, const geo::Atlas& atlas, const Route& route,
                        const FamilyPool& pool, const Client& client) noexcept {
  if (route.policy != model::Policy::kNearest || pool.sole || table.now < pool.warm_from) return {};
  // One of these is needed next, and they can arrive while the client is located.
  for (size_t id = 0; id < std::min(pool.sites.size(), kSitesFetched); id += 2) {
    __builtin_prefetch(&pool.sites[id]);
  }
  const geo::AreaMatch match =
      atlas.nearest(client.subnet ? client.subnet->address : client.resolver);
  const model::GeoRule* rule = model::match_rules(route.geo, atlas.spec(), *match.area).preferred;
  if (rule == nullptr ? match.area->ranking.empty() : route.has_strict_rules) return {};

  const geo::RegionId region =
      rule == nullptr ? match.area->ranking.front() : rule->regions.front();
  const FamilyPool::Site& site = pool.sites[region];
  if (!site.is_plain || !table.regions[region].at_ease) return {};
  return {.answer = &pool.candidates[site.first].answer,
          .ttl = route.ttl,
          .scope = client.subnet ? match.scope : uint8_t{0},
          .endpoint = site.endpoint,
          .addresses = {&site.address, 1},
          .fingerprint = site.fingerprint};
}

}  // namespace

Decision Table::decide(const geo::Atlas& atlas, model::ServiceId service, Family family,
                       const Client& client) const noexcept {
  const Route& route = *routes[service];
  const Decision plain =
      decide_plainly(*this, atlas.view(route.atlas_view), route, route.pool(family), client);
  if (plain.answer != nullptr) return plain;
  return Choice(*this, atlas, service, family, client).decide();
}

void Table::prefetch_route(model::ServiceId service, Family family) const noexcept {
  const Route& route = *routes[service];
  __builtin_prefetch(&route.policy);
  __builtin_prefetch(&route.geo.continents);
  __builtin_prefetch(&route.pool(family).sole);
  __builtin_prefetch(&route.pool(family).warm_from);
}

void Table::prefetch_site(const geo::Atlas& atlas, model::ServiceId service, Family family,
                          const IpAddress& client) const noexcept {
  const Route& route = *routes[service];
  const std::vector<FamilyPool::Site>& sites = route.pool(family).sites;
  if (sites.empty()) return;
  const auto nearest = atlas.view(route.atlas_view).nearest(client).area->ranking;
  if (!nearest.empty()) __builtin_prefetch(&sites[nearest.front()]);
}

Trace Table::explain(const geo::Atlas& atlas, model::ServiceId service, Family family,
                     const Client& client) const {
  return Choice(*this, atlas, service, family, client).explain();
}

}  // namespace gslb::steering
