// How each policy picks among the candidates that will take a client.

#include "server/steering/choice.h"

#include <algorithm>
#include <bitset>

namespace gslb::steering {
namespace {

constexpr uint64_t kLastResortSalt = stable_hash("last resort");
constexpr double kNegligibleShare = 1e-9;
constexpr uint64_t kSpreadSalt = stable_hash("spread");
constexpr uint64_t kUptakeSalt = stable_hash("uptake");

}  // namespace

Choice::Choice(Question& question, const Route& route, const Choice* outer) noexcept
    : asked_(question),
      route_(route),
      pool_(route.pool(question.family)),
      outer_(outer),
      where_(question.atlas.view(route.atlas_view)),
      dice_(question.client, pool_.drawing),
      shed_by_(outer != nullptr ? outer->shed_by_ : std::nullopt) {
  if (route.has_strict_rules) locate();
  // Asking the others would draw for their caps, and so narrow the scope for nothing.
  const auto is_surely_best = [&](const Candidate& one) {
    return one.nested == nullptr && one.max_share() >= 1 && one.standing == pool_.best &&
           one.standing.healthy() && may_use(one.region);
  };
  if ((!pool_.varies && !is_fenced()) || std::ranges::any_of(pool_.candidates, is_surely_best)) {
    best_ = pool_.best;
    return;
  }
  for (const Candidate& candidate : pool_.candidates) {
    const std::optional<Standing> standing = standing_of(candidate);
    if (standing && (!best_ || *standing < *best_)) best_ = standing;
  }
}

Choice::~Choice() {
  asked_.scope = std::max({asked_.scope, where_.scope(), dice_.scope()});
  asked_.hashed = asked_.hashed || dice_.used();
}

void Choice::locate() {
  if (!std::exchange(is_located_, true)) where_.locate(asked_.client, route_.geo);
}

void Choice::pick(Picks& picks) noexcept {
  // Taking them all needs no draw, which would narrow the scope for nothing.
  if (route_.answers > 1 && route_.answers >= pool_.candidates.size()) {
    method_ = Method::kSeveral;
    for (const Candidate& candidate : pool_.candidates) {
      if (obstacle(candidate) != Obstacle::kNone) continue;
      if (chosen_ == nullptr) chosen_ = &candidate;
      give(candidate, picks);
    }
    if (chosen_ != nullptr) return;
  }
  chosen_ = &choose();
  give(*chosen_, picks);
  if (route_.answers > 1) pick_more(*chosen_, picks);
}

void Choice::pick_more(const Candidate& first, Picks& picks) {
  std::bitset<limit::kEndpoints> taken;
  const auto position = [&](const Candidate& one) { return &one - pool_.candidates.data(); };
  const auto take_from = [&](Peers peers) {
    while (taken.count() < route_.answers && !picks.full()) {
      const Candidate* next = dice_.draw(peers, [&](const Candidate& one) {
        return !taken[position(one)] && obstacle(one) == Obstacle::kNone ? one.weight : 0;
      });
      if (next == nullptr) return false;
      taken[position(*next)] = true;
      method_ = Method::kSeveral;
      give(*next, picks);
    }
    return true;
  };
  taken[position(first)] = true;
  if (route_.policy == model::Policy::kWeighted) {
    take_from(pool_.candidates);
  } else {
    for_peers_in_order(take_from);
  }
}

void Choice::give(const Candidate& candidate, Picks& picks) {
  if (candidate.nested != nullptr) return enter(candidate).pick(picks);
  if (!picks.full()) picks.add(&candidate);
  // A wide answer from here would stand in for the /24s of a nameserver that is shedding.
  const bool had_a_choice = method_ != Method::kOnlyChoice || outer_ != nullptr;
  if (had_a_choice && !gate(candidate).at_ease && !all_down()) dice_.narrow();
}

const Candidate& Choice::choose() {
  if (pool_.sole && !is_fenced() && !any_is_swamped()) {
    method_ = Method::kOnlyChoice;
    return pool_.candidates[*pool_.sole];
  }
  if (pool_.is_exclusive) {
    method_ = Method::kOnlyChoice;
    const auto first =
        std::ranges::find_if(pool_.candidates, [&](const Candidate& one) { return eligible(one); });
    return *first;
  }
  const Candidate* chosen =
      route_.policy == model::Policy::kWeighted ? by_weight() : first_willing();
  return chosen != nullptr ? *chosen : least_bad();
}

const Candidate* Choice::by_weight() {
  method_ = Method::kByWeight;
  const Candidate* drawn = dice_.draw(pool_.candidates, [&](const Candidate& candidate) {
    return obstacle(candidate, /*weigh_load=*/false) == Obstacle::kNone ? candidate.weight : 0;
  });
  if (drawn == nullptr || obstacle(*drawn) == Obstacle::kNone) return drawn;
  turn_away_from(drawn);
  return draw_with(Obstacle::kNone, pool_.candidates);
}

const Candidate* Choice::first_willing() {
  method_ = Method::kInOrder;
  const Candidate* chosen = nullptr;
  bool had_first_choice = false;
  for_peers_in_order([&](Peers peers) {
    chosen = draw_with(Obstacle::kNone, peers);
    if (chosen != nullptr) return true;
    if (home_ == nullptr) turn_away_from(draw_with(Obstacle::kLoad, peers));
    if (!had_first_choice && could_be_first_choice(peers)) {
      had_first_choice = true;
      chosen = spread_from(peers.front().region);
    }
    return chosen != nullptr;
  });
  return chosen;
}

void Choice::turn_away_from(const Candidate* home) {
  home_ = home;
  // Those who stay get one subnet's scope, and a wider one for those who leave would replace it.
  if (home != nullptr && pool_.drawing != Drawing::kBySubnet) dice_.narrow();
  if (home == nullptr || shed_by_) return;
  if (home->nested == nullptr) {
    shed_by_ = home->region;
  } else {
    // Down to a leaf, since a nested pool need not lie in the region where it is placed.
    Choice inner = enter(*home);
    inner.turn_away_from(&inner.choose());
    shed_by_ = inner.shed_by_;
  }
}

bool Choice::could_be_first_choice(Peers peers) {
  return std::ranges::any_of(peers, [&](const Candidate& candidate) {
    return !candidate.standing.standby && standing_of(candidate);
  });
}

template <typename Take>
void Choice::for_peers_in_order(Take take) {
  const bool by_region = route_.policy == model::Policy::kNearest;
  if (by_region) locate();
  if (by_region && where_.has_order()) {
    where_.rank(*asked_.table.neighbours,
                [&](geo::RegionId region) { return take(pool_.in_region(region)); });
    return;
  }
  for (Peers rest = pool_.candidates; !rest.empty();) {
    const Peers peers = by_region ? pool_.in_region(rest.front().region) : rest.first(1);
    if (take(peers)) return;
    rest = rest.subspan(peers.size());
  }
}

const Candidate* Choice::draw_with(Obstacle wanted, Peers peers) {
  return dice_.draw(peers, [&](const Candidate& candidate) {
    return obstacle(candidate) == wanted ? candidate.weight : 0;
  });
}

const Candidate* Choice::spread_from(geo::RegionId refuser) {
  const Table& table = asked_.table;
  if (route_.policy != model::Policy::kNearest || all_down() || !table.regions[refuser].has_feed) {
    return nullptr;
  }
  if (home_ == nullptr && !table.regions[refuser].doors[asked_.client.kind()].spreads)
    return nullptr;
  double share = pool_.spread.at(table.now);
  for (const Candidate& candidate : pool_.candidates) {
    share = std::max(share, gate(candidate).spread.at(table.now));
  }
  if (!dice_.falls_within(share, kSpreadSalt)) return nullptr;

  const Candidate* chosen = dice_.draw(pool_.candidates, [&](const Candidate& candidate) {
    if (candidate.region == refuser) return 0.0;
    // A swamped region keeps its part of a dead one's clients, which it then sheds like its own.
    if (home_ == nullptr && is_swamped(candidate)) {
      return size_of(candidate) * gate(candidate).roominess;
    }
    if (!eligible(candidate)) return 0.0;
    const double size = size_of(candidate) * std::min(admit(candidate), warmth(candidate));
    if (home_ != nullptr) return welcomes(candidate) ? size : 0;
    return size * gate(candidate).roominess;
  });
  if (chosen == nullptr) return nullptr;
  if (is_swamped(*chosen)) {
    turn_away_from(chosen);
    return spread_from(chosen->region);
  }
  // Drawing again would only tip over the next region to fill. Without feeds it would be spared.
  if (home_ == nullptr && !dice_.falls_within(gate(*chosen).uptake, kUptakeSalt)) return nullptr;
  method_ = Method::kSpread;
  return chosen;
}

// Load only redistributes: a client whom every region refuses must still go somewhere.
const Candidate& Choice::least_bad() {
  method_ = Method::kNoneAdmits;
  if (home_ != nullptr) return last_resort();
  const Candidate* chosen = dice_.draw(pool_.candidates, [&](const Candidate& candidate) {
    // Drains are skipped when they would leave nothing, so no weight here may be zero.
    constexpr double kLeastWeight = 1e-9;
    if (!eligible(candidate)) return 0.0;
    return std::max(size_of(candidate) * warmth(candidate), kLeastWeight);
  });
  // The client's standing is that of some candidate.
  CHECK(chosen != nullptr);
  return *chosen;
}

// Each region's share of guests is a share of all of them, but a region is asked only by those that
// the ones before have refused. What room that leaves unused is given out here.
const Candidate& Choice::last_resort() {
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
  if (warming != nullptr) return *warming;
  // In a nested pool, its home need not be in the region that first turned it away.
  const bool is_excess = asked_.table.regions[*shed_by_].contained || is_swamped(*home_);
  const Candidate* outlet = is_excess ? place_excess() : nullptr;
  if (outlet == nullptr) return *home_;
  method_ = Method::kExcess;
  return *outlet;
}

// Left at home, the client would swamp its region again or keep it from draining.
const Candidate* Choice::place_excess() {
  const Candidate* chosen = nullptr;
  // As anywhere, partial drains are skipped when they would leave nothing that is up.
  for (const bool heeds_drains : {true, false}) {
    const auto take_from = [&](Peers peers) {
      chosen = dice_.draw(peers, [&](const Candidate& one) {
        const double part = part_of_excess(one);
        return part > 0 && (!heeds_drains || keeps_client(one)) ? part : 0;
      });
      return chosen != nullptr;
    };
    if (route_.policy == model::Policy::kWeighted) {
      take_from(pool_.candidates);
    } else {
      for_peers_in_order(take_from);
    }
    if (chosen != nullptr) return chosen;
  }
  chosen = standby_outlet();
  if (chosen == nullptr) chosen = smallest_outlet(/*heeds_drains=*/true);
  return chosen != nullptr ? chosen : smallest_outlet(/*heeds_drains=*/false);
}

void Choice::explain(Trace& trace, bool is_taken, Obstacle from_above) {
  const size_t level = trace.levels.size();
  if (Picks picks; is_taken) pick(picks);
  if (route_.policy == model::Policy::kNearest) locate();
  if (is_taken || outer_ == nullptr) {
    trace.levels.push_back(
        {&route_, method_, where_.located_by(), where_.rules(), chosen_, nullptr, home_});
  }
  std::vector<bool> listed(pool_.candidates.size());
  for_peers_in_order([&](Peers peers) {
    for (const Candidate& candidate : peers) {
      if (listed[&candidate - pool_.candidates.data()]) break;
      listed[&candidate - pool_.candidates.data()] = true;
      if (is_taken && trace.levels[level].favourite == nullptr) {
        trace.levels[level].favourite = &candidate;
      }
      const Obstacle own = is_swamped(candidate) ? Obstacle::kDown : obstacle(candidate);
      const Obstacle shown = own != Obstacle::kNone ? own : from_above;
      if (candidate.nested == nullptr) {
        trace.steps.push_back({&candidate, shown});
      } else {
        enter(candidate).explain(trace, &candidate == chosen_, shown);
      }
    }
    return false;
  });
}

}  // namespace gslb::steering
