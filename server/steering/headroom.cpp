#include "server/steering/headroom.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace gslb::steering {
namespace {

// The most to which regions are filled for another. Unless that one has been over capacity, it must
// be this far above the mean, or clients would move for noise.
constexpr double kHighestLevel = 0.9;
constexpr double kWorthLevelling = 1.05;
// Overload is shared out only if that leaves all below the first of these, and once a region has
// borne it for a while with demand over the second. Over the third, retries are at work.
constexpr double kHighestSharedLevel = 1.14;
constexpr double kDemandWorthSharing = 1.2;
constexpr double kHighestBearable = 1.5;
constexpr double kBearableAfterTtls = 6;
// Retries can multiply what an overloaded region reports.
constexpr double kMostCounted = 2;
// Those whom nobody takes stay, so a smaller cached share than this says little of the demand.
constexpr double kLeastTellingShare = 0.25;
// Overflow may pass what has been seen to leave, and what has yet to, by these parts of the load.
constexpr double kMostUnseenOverflow = 0.5;
constexpr double kMostOvershoot = 0.05;
constexpr double kFullOfResolvers = 0.9;
// A region that has turned most of its clients away has others filled to this part of its load.
constexpr double kLevelWhenSpent = 0.9;
// A region that has been swamped is held to this, whether or not others have room.
constexpr double kHighestWhenShaken = 0.92;
// Under this, a region that is down is not receiving what is sent to it, as in a black hole.
constexpr double kLeastSignOfLife = 0.5;
// One resolver is taken to be up to this part of a region's load, and must leave another below
// that.
constexpr double kLargeLump = 0.5;
constexpr double kHighestWithLump = 1.1;

// A region with this much to spare takes its whole part of a spread.
constexpr double kAmpleRoom = 0.4;
constexpr double kLeastRoominess = 0.05;
constexpr double kTakesNoSpread = 1.1;

constexpr double kIncredible = 10;
constexpr double kNextToNothing = 0.02;
// What a region that reports next to nothing is sent, of its capacity, to try it.
constexpr double kTrialAllowance = 0.1;

}  // namespace

RoomSurvey::RoomSurvey(std::span<const RegionFacts> facts, std::span<const RegionLoad> loads)
    : facts_(facts), loads_(loads), levels_(facts.size()), demands_(facts.size()) {
  for (geo::RegionId id = 0; id < static_cast<geo::RegionId>(facts_.size()); ++id) {
    if (!loads_[id].live && !loads_[id].swamping) continue;
    levels_[id] = find_level(id);
    const ByClientKind<Overflow> own{overflow(id, ClientKind::kSubnet),
                                     overflow(id, ClientKind::kResolver)};
    const double level = asked_level(id);
    for (const geo::RegionId other : facts_[id].reach) {
      Demands& demands = demands_[other];
      demands.any = true;
      demands.swamped |= loads_[id].is_swamped();
      demands.level = std::max(demands.level, level);
      for (const ClientKind kind : kClientKinds) {
        demands.overflow[kind].asked += own[kind].asked;
        demands.overflow[kind].held += own[kind].held;
      }
    }
  }
}

const Gauge* RoomSurvey::gauge(geo::RegionId id) const {
  const RegionLoad& load = loads_[id];
  if (!load.live || load.stale || !load.balance) return nullptr;
  if (load.restraint == Restraint::kDistrustedFeed) return nullptr;
  return seems_empty(id) ? nullptr : &load.balance->gauge;
}

// Which a broken feed may say as well as an idle region.
bool RoomSurvey::seems_empty(geo::RegionId id) const {
  return loads_[id].balance && loads_[id].balance->gauge.latest < kNextToNothing;
}

// Such a region is taken to have room.
bool RoomSurvey::is_unknown(geo::RegionId id) const {
  const RegionLoad& load = loads_[id];
  return !load.balance && !load.has_fallen_silent() && load.restraint != Restraint::kDistrustedFeed;
}

bool RoomSurvey::is_blind(geo::RegionId id) const {
  return std::ranges::any_of(facts_[id].reach, [&](geo::RegionId other) {
    return is_of_feed(loads_[other].restraint) || loads_[other].has_fallen_silent();
  });
}

bool RoomSurvey::sees_too_late(geo::RegionId id) const {
  return std::ranges::any_of(facts_[id].reach, [&](geo::RegionId other) {
    const RegionLoad& load = loads_[other];
    return load.report && load.heard_at - load.report->observed_at >= facts_[other].ttl;
  });
}

template <typename Test>
int RoomSurvey::count_in_group(geo::RegionId id, Test test) const {
  int count = 0;
  for (size_t other = 0; other < facts_.size(); ++other) {
    if (facts_[other].group == facts_[id].group && test(loads_[other])) ++count;
  }
  return count;
}

bool RoomSurvey::group_is_whole(geo::RegionId id) const {
  return count_in_group(id, [](const RegionLoad& load) { return !load.live; }) == 0;
}

bool RoomSurvey::group_is_out(geo::RegionId id) const {
  return count_in_group(id, [](const RegionLoad& load) { return load.live; }) == 0;
}

bool RoomSurvey::is_near_a_swamping(geo::RegionId id) const {
  return count_in_group(id, [](const RegionLoad& load) { return load.swamping.has_value(); }) > 0;
}

bool RoomSurvey::is_in_cascade(geo::RegionId id) const {
  return count_in_group(id, [](const RegionLoad& load) { return load.shaken; }) > 1;
}

bool RoomSurvey::is_contained(geo::RegionId id) const {
  return loads_[id].shaken && is_in_cascade(id) && !is_blind(id);
}

bool RoomSurvey::takes_excess(geo::RegionId id) const {
  const RegionLoad& load = loads_[id];
  if (load.is_swamped()) return load.report && load.report->utilization > kLeastSignOfLife;
  const Gauge* seen = gauge(id);
  // Overload costs a sturdy region only the excess.
  return !load.shaken && seen != nullptr && (seen->sturdy || seen->cautious() < 1 - kAmpleRoom);
}

// The mean utilization of the region and its reach, by capacity, as far as it is safe to fill to.
double RoomSurvey::find_level(geo::RegionId id) const {
  const Gauge* own = gauge(id);
  if (own == nullptr) return 0;
  double demand = 0;
  double capacity = 0;
  bool worth_sharing = false;
  const auto add = [&](geo::RegionId region, const Gauge& seen) {
    demand += std::min(seen.smoothed, kMostCounted) * facts_[region].capacity;
    capacity += facts_[region].capacity;
    worth_sharing |= seen.overloaded_for > kBearableAfterTtls * facts_[region].ttl &&
                     seen.smoothed > kDemandWorthSharing * loads_[region].admission.cached &&
                     seen.smoothed < kHighestBearable;
  };
  for (const geo::RegionId other : facts_[id].reach) {
    if (!facts_[other].target) return 0;
    if (const Gauge* seen = gauge(other)) add(other, *seen);
    if (seems_empty(other)) capacity += facts_[other].capacity * kTrialAllowance;
  }
  if (capacity == 0) return 0;
  add(id, *own);

  const double mean = demand / capacity;
  if (worth_sharing && mean > 1 && mean < kHighestSharedLevel && group_is_whole(id)) return mean;
  const double level = std::min(mean, kHighestLevel);
  if (own->has_been_over_capacity()) return level;
  if (own->peak <= kWorthLevelling * mean) return 0;
  // While nothing has gone wrong, the others need their margin for a crowd of their own.
  return group_is_whole(id) ? std::min(level, *facts_[id].target) : level;
}

// To which it asks the regions in its reach to fill.
double RoomSurvey::asked_level(geo::RegionId id) const {
  if (loads_[id].is_swamped()) return kHighestLevel;
  const Gauge* own = gauge(id);
  if (own == nullptr) return 0;
  const auto [admit, cached] = loads_[id].admission;
  if (admit >= 1 && own->cautious() <= aim(id, ClientKind::kSubnet)) return 0;
  if (cached >= kLeastTellingShare) return levels_[id];
  // Its clients plainly cannot use all the room that the mean counts.
  return std::max(levels_[id], std::min(kLevelWhenSpent * own->smoothed, kHighestLevel));
}

RoomSurvey::Overflow RoomSurvey::overflow(geo::RegionId id, ClientKind kind) const {
  const RegionLoad& load = loads_[id];
  const auto [admit, cached] = load.admission_of(kind);
  if (load.is_swamped()) {
    const double all = load.swamping->demand * facts_[id].capacity;
    return {all, all * load.swamping->departed};
  }
  if (!load.live || !load.balance || admit >= 1) return {};
  const Gauge& own = load.balance->gauge;
  const double demand = own.cautious() / std::max(cached, kLeastTellingShare);
  // Priorities are of unknown sizes, so both parts are checked against what has been seen.
  const double gone = std::min(own.peak, kMostCounted) - std::min(own.smoothed, kMostCounted);
  const double held =
      std::clamp(demand * (1 - cached), gone, gone + kMostUnseenOverflow * own.smoothed);
  const double excess = std::max(own.cautious() - *facts_[id].target, 0.0);
  const double leaving = std::clamp(demand * (cached - admit), -held / 2, excess + kMostOvershoot);
  return {(held + leaving) * facts_[id].capacity, held * facts_[id].capacity};
}

// The utilization to which it would shed, if others had the room.
double RoomSurvey::aim(geo::RegionId id, ClientKind kind) const {
  const double level = demands_[id].swamped ? kHighestLevel : levels_[id];
  const double aim = std::max(*facts_[id].target, kMarginOverLevel * level);
  return kind == ClientKind::kResolver ? std::max(aim, kFull) : aim;
}

// The utilization up to which it takes guests.
double RoomSurvey::limit(geo::RegionId id, ClientKind kind) const {
  const double limit = std::max(*facts_[id].target / kMarginOverLevel, demands_[id].level);
  return kind == ClientKind::kResolver ? std::max(limit, kFullOfResolvers) : limit;
}

double RoomSurvey::room(geo::RegionId id, ClientKind kind) const {
  if (is_unknown(id)) return std::numeric_limits<double>::infinity();
  const Gauge* seen = gauge(id);
  if (seen == nullptr) {
    return std::max(blind_allowance(id, kind) - demands_[id].overflow[kind].held, 0.0);
  }
  const double spare = limit(id, kind) - seen->cautious();
  // Below capacity, a resolver that has come is not sent on.
  return (kind == ClientKind::kResolver && !seen->overloaded ? std::max(spare, 0.0) : spare) *
         facts_[id].capacity;
}

// All that it may be sent while its feed cannot show the result.
double RoomSurvey::blind_allowance(geo::RegionId id, ClientKind kind) const {
  const std::optional<Balance>& balance = loads_[id].balance;
  if (!balance) return 0;
  if (seems_empty(id)) return kTrialAllowance * facts_[id].capacity;
  return std::max(balance->welcomes[kind].allowance, 0.0);
}

double RoomSurvey::target(geo::RegionId id, ClientKind kind) const {
  const Gauge* own = gauge(id);
  if (own == nullptr) return aim(id, kind);
  double all_room = 0;
  double most_room = -facts_[id].capacity;
  for (const geo::RegionId other : facts_[id].reach) {
    const double spare = room(other, kind);
    all_room += std::max(spare, 0.0);
    most_room = std::max(most_room, spare);
  }
  if (is_contained(id)) {
    const double with_room = own->latest - all_room / facts_[id].capacity;
    return std::max(aim(id, kind), std::min(with_room, kHighestWhenShaken));
  }
  // When every other region is too full, the target passes the load, and clients come back.
  const double movable = all_room > 0 ? all_room : most_room;
  return std::max(aim(id, kind), own->latest - movable / facts_[id].capacity);
}

double RoomSurvey::guest_share(geo::RegionId id, ClientKind kind) const {
  if (!demands_[id].any) return 0;
  const auto [asked, held] = demands_[id].overflow[kind];
  if (asked == 0 || is_unknown(id)) return 1;
  if (gauge(id) == nullptr) return std::min(blind_allowance(id, kind) / asked, 1.0);
  const Welcome& welcome = loads_[id].balance->welcomes[kind];
  const double here = welcome.offered > 0 ? held * welcome.taken / welcome.offered : 0;
  return std::clamp((here + welcome.gain * room(id, kind)) / asked, 0.0, 1.0);
}

Door RoomSurvey::door(geo::RegionId id, ClientKind kind) const {
  const RegionLoad& load = loads_[id];
  const Priorities priorities = facts_[id].priorities;
  // What has swamped it may be one resolver, which is safest where it would go without feeds.
  const bool may_be_lump = kind == ClientKind::kResolver && load.swamping;
  Door door{.admit = admit_by_priority(load.admission_of(kind).admit, priorities),
            .guests = guest_share(id, kind),
            .spreads = load.spreads[kind] && !may_be_lump};
  if (!load.balance) return door;
  if (const Lump& lump = load.balance->valves[kind].watch.lump; lump.kept()) {
    door.kept_from = admit_by_priority(lump.from, priorities);
    door.kept_to = admit_by_priority(lump.to, priorities);
  }
  return door;
}

double RoomSurvey::roominess(geo::RegionId id) const {
  if (!loads_[id].balance) return 1;
  return std::clamp((1 - loads_[id].balance->gauge.usual) / kAmpleRoom, kLeastRoominess, 1.0);
}

// This falls gradually, or the same clients would be spread and sent back by turns.
double RoomSurvey::uptake(geo::RegionId id) const {
  if (!loads_[id].balance) return 1;
  const double spare = kTakesNoSpread - loads_[id].balance->gauge.cautious();
  return std::clamp(spare / (kTakesNoSpread - kFull), 0.0, 1.0);
}

double RoomSurvey::lost_load(geo::RegionId id) const {
  const std::optional<Balance>& balance = loads_[id].balance;
  if (!balance) return 0;
  const double utilization = std::max(balance->gauge.usual, balance->gauge.cautious());
  return std::min(utilization, kMostCounted) * facts_[id].capacity;
}

bool RoomSurvey::would_swamp_its_neighbour(geo::RegionId id) const {
  if (!loads_[id].balance || facts_[id].reach.empty()) return true;
  const geo::RegionId next = facts_[id].reach.front();
  if (gauge(next) == nullptr) return true;
  return gauge(next)->smoothed + lost_load(id) / facts_[next].capacity > 1;
}

bool RoomSurvey::would_swamp_all(geo::RegionId id, Time now) const {
  double demand = 0;
  double capacity = 0;
  for (geo::RegionId other = 0; other < static_cast<geo::RegionId>(facts_.size()); ++other) {
    const RegionLoad& load = loads_[other];
    if (facts_[other].group != facts_[id].group || (load.live && !demands_[other].any)) continue;
    if (load.live && is_unknown(other)) return false;
    if (!load.balance) continue;
    if (load.live) {
      demand += std::min(load.balance->gauge.cautious(), kMostCounted) * facts_[other].capacity;
      capacity += facts_[other].capacity;
    } else {
      const double ttls = to_seconds(now - load.moves.lost_at) / to_seconds(facts_[other].ttl);
      demand += lost_load(other) * std::max(1 - ttls, 0.0);
    }
  }
  return capacity > 0 && demand > capacity;
}

bool RoomSurvey::is_needed_at_once(geo::RegionId id) const {
  return std::ranges::any_of(facts_[id].reach, [&](geo::RegionId other) {
    return loads_[other].restraint == Restraint::kDistrustedFeed ||
           (gauge(other) != nullptr && gauge(other)->cautious() > 1);
  });
}

bool RoomSurvey::could_place_a_lump(geo::RegionId id) const {
  const double lump = kLargeLump * loads_[id].balance->gauge.smoothed * facts_[id].capacity;
  for (const geo::RegionId other : facts_[id].reach) {
    if (is_unknown(other)) return true;
    if (!loads_[other].balance) continue;
    const double utilization = loads_[other].balance->gauge.cautious();
    if (utilization > kFullOfResolvers) continue;
    return utilization + lump / facts_[other].capacity < kHighestWithLump;
  }
  return false;
}

Welcome RoomSurvey::welcome(geo::RegionId id, ClientKind kind, const LoadReading& reading) const {
  Welcome welcome = loads_[id].balance->welcomes[kind];
  const double asked = demands_[id].overflow[kind].asked;
  const double refreshed = refreshed_share(reading);
  welcome.offered = std::lerp(welcome.offered, asked, refreshed);
  welcome.taken = std::lerp(welcome.taken, asked * welcome.share, refreshed);
  welcome.gain = gain(reading);
  if (gauge(id) != nullptr) welcome.allowance = welcome.taken + welcome.gain * room(id, kind);
  return welcome;
}

Landing RoomSurvey::landing(geo::RegionId id, ClientKind kind) const {
  Landing landing = Landing::kNone;
  for (const geo::RegionId other : facts_[id].reach) {
    const Gauge* seen = gauge(other);
    if (seen == nullptr || seen->step_shows_for == 0s) continue;
    if (seen->latest > (kind == ClientKind::kResolver ? kFull : limit(other, kind)))
      return Landing::kOverloads;
    landing = Landing::kFits;
  }
  // It may have gone where no feed would show it, and below capacity it is safest at home.
  const auto is_unseen = [&](geo::RegionId other) {
    return gauge(other) == nullptr && !is_unknown(other);
  };
  const bool is_in_doubt = landing == Landing::kNone &&
                           !loads_[id].balance->gauge.has_been_over_capacity() &&
                           std::ranges::any_of(facts_[id].reach, is_unseen);
  return is_in_doubt ? Landing::kOverloads : landing;
}

bool RoomSurvey::all_above(geo::RegionId id, double utilization) const {
  const auto is_above = [&](geo::RegionId region) {
    return gauge(region) != nullptr && gauge(region)->smoothed > utilization;
  };
  return is_above(id) && std::ranges::all_of(facts_[id].reach, is_above);
}

bool RoomSurvey::is_incredible(geo::RegionId id, double utilization) const {
  // Those that are out count too, since it may have all their clients.
  double capacity = 0;
  for (const RegionFacts& other : facts_) {
    if (other.group == facts_[id].group) capacity += other.capacity;
  }
  return utilization > kIncredible && utilization * facts_[id].capacity > capacity;
}

bool RoomSurvey::ignores_its_guests(geo::RegionId id) const {
  if (!seems_empty(id)) return false;
  if (loads_[id].restraint == Restraint::kUnmovedFeed) return true;
  for (geo::RegionId other = 0; other < static_cast<geo::RegionId>(facts_.size()); ++other) {
    const Gauge* source = gauge(other);
    if (source == nullptr || facts_[other].reach.empty() || facts_[other].reach.front() != id) {
      continue;
    }
    const double gone = (source->peak - source->smoothed) * facts_[other].capacity;
    if (loads_[other].admission.cached < 1 - kTrialAllowance &&
        gone > kTrialAllowance * facts_[id].capacity) {
      return true;
    }
  }
  return false;
}

}  // namespace gslb::steering
