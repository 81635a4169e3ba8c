#include "server/steering/regulator.h"

#include <algorithm>
#include <utility>

namespace gslb::steering {
namespace {

// Resolvers come back below this, well clear of where they leave.
constexpr double kRoomForResolvers = 0.88;
// Over the first of these, a region loses so much that it is worth moving resolvers although a lump
// would not fit elsewhere. Over the second, it is worth cutting until one moves.
constexpr double kWorthARisk = 1.2;
constexpr double kDesperate = 1.3;
// One report over this is more than noise about capacity.
constexpr double kPlainlyOverloaded = 1.08;
constexpr double kFewClients = 0.05;
// A region is said to be held above its target from this many times that.
constexpr double kNotablyHot = 1.08;
// Cutting subnets has brought no relief while the load is above this part of its peak.
constexpr double kUnrelieved = 0.95;
// A swamped region that is back is taken to be this full, until it reports.
constexpr double kFullOnReturn = 0.85;

// Whether cutting subnets has had time to show and has not, or it would be full without any of
// those that it still takes.
bool subnets_cannot_help(const RegionLoad& load, const LoadReading& reading) {
  const Gauge& gauge = load.balance->gauge;
  const bool unrelieved = gauge.overloaded_for > answer_time(reading) / 2 && gauge.smoothed > 1 &&
                          gauge.latest > kUnrelieved * gauge.peak;
  return unrelieved || load.admission.cached < kFewClients ||
         gauge.smoothed * (1 - load.balance->valves.subnets.leverage) > kFull;
}

// Below capacity nothing is being lost, and just over it far less than if another region fell.
bool may_move_resolvers(const RoomSurvey& survey, const Gauge& gauge, geo::RegionId id) {
  return gauge.overloaded && (gauge.peak > kWorthARisk || survey.could_place_a_lump(id));
}

void shed_resolvers(RegionLoad& load, Priorities priorities, LoadReading reading, bool may_move) {
  Balance& balance = *load.balance;
  Valve& valve = balance.valves.resolvers;
  const double smoothed = balance.gauge.smoothed;
  if (may_move && subnets_cannot_help(load, reading)) {
    const Resolve resolve = smoothed > kDesperate ? Resolve::kGoOn : Resolve::kStop;
    balance.resolvers = valve.adjust(balance.resolvers, priorities, reading, smoothed, resolve);
    return;
  }
  if (reading.target <= 1) reading.target = kRoomForResolvers;
  if (balance.gauge.cautious() < reading.target) {
    balance.resolvers =
        valve.adjust(balance.resolvers, priorities, reading, smoothed, Resolve::kStop);
  } else {
    balance.resolvers.cached = refresh_caches(balance.resolvers, reading);
    if (balance.gauge.overloaded) return;
    valve.effort = {};
    valve.stalled = false;
  }
}

Restraint find_restraint(const RoomSurvey& survey, const RegionLoad& load, geo::RegionId id,
                         double configured) {
  const Balance& balance = *load.balance;
  if (survey.ignores_its_guests(id)) return Restraint::kUnmovedFeed;
  if (load.shaken && survey.is_in_cascade(id)) return Restraint::kCascade;
  // Limits are lower once something has been said, so that noise does not have it said again.
  const double slack = load.restraint == Restraint::kNone ? 1 : 0.95;
  if (survey.all_above(id, slack)) return Restraint::kAllOverCapacity;
  for (const ClientKind kind : kClientKinds) {
    if (balance.valves[kind].watch.lump.kept() && load.admission_of(kind).admit < 1) {
      return Restraint::kLump;
    }
  }
  const double hot = slack * kNotablyHot * configured;
  const bool has_cooled = load.report && load.report->utilization < configured / 2;
  if (balance.gauge.smoothed < hot || has_cooled) return Restraint::kNone;
  if (load.target > hot || balance.resolvers.cached < kFewClients) return Restraint::kNoRoom;
  if (balance.valves.resolvers.stalled) return Restraint::kLump;
  const bool subnets_are_spent =
      balance.valves.subnets.stalled || load.admission.cached < kFewClients;
  if (subnets_are_spent && !may_move_resolvers(survey, balance.gauge, id)) {
    return Restraint::kWholeResolvers;
  }
  const bool may_return =
      load.restraint == Restraint::kLump || load.restraint == Restraint::kWholeResolvers;
  return may_return ? load.restraint : Restraint::kNone;
}

void take_everyone(RegionLoad& load) {
  load.admission = {};
  if (!load.balance) return;
  load.balance->resolvers = {};
  load.balance->valves = {};
}

// Slow start and spreading both take it that the other regions have the room.
void drop_niceties(std::span<const RegionFacts> facts, std::span<RegionLoad> loads, Time now) {
  std::optional<RoomSurvey> survey;
  for (geo::RegionId id = 0; id < static_cast<geo::RegionId>(loads.size()); ++id) {
    RegionLoad& load = loads[id];
    const bool may_spread = !load.live && load.spreads.subnets;
    const bool warming = now < load.ceiling.end();
    if (!may_spread && !warming) continue;
    if (!survey) survey.emplace(facts, loads);
    if (may_spread &&
        (survey->would_swamp_all(id, now) || survey->is_blind(id) || survey->sees_too_late(id))) {
      load.spreads = {false, false};
    }
    if (warming && survey->is_needed_at_once(id)) {
      load.hurried_until = std::exchange(load.ceiling, {}).end();
      take_everyone(load);
    }
  }
}

}  // namespace

void take_stock(std::span<const RegionFacts> facts, std::span<RegionLoad> loads, geo::RegionId id,
                const LoadReading& reading) {
  RegionLoad& load = loads[id];
  if (!load.balance) {
    const double first = reading.utilization;
    load.balance = {.gauge = {first, first, first}, .resolvers = load.admission};
  }
  load.balance->gauge.observe(reading, load.admission.admit < 1);
  const RoomSurvey survey(facts, loads);
  for (const ClientKind kind : kClientKinds) {
    load.balance->welcomes[kind] = survey.welcome(id, kind, reading);
  }
}

Restraint shed(std::span<const RegionFacts> facts, std::span<RegionLoad> loads, geo::RegionId id,
               const LoadReading& reading) {
  RegionLoad& load = loads[id];
  Balance& balance = *load.balance;
  const Priorities priorities = facts[id].priorities;
  const RoomSurvey survey(facts, loads);
  ByClientKind<LoadReading> readings{reading, reading};
  for (const ClientKind kind : kClientKinds) {
    readings[kind].target = survey.target(id, kind);
    balance.valves[kind].watch.observe(load.admission_of(kind).admit, readings[kind],
                                       survey.landing(id, kind), priorities);
  }
  // Far above the load, the target only says how fast clients come back.
  load.target = std::min(readings.subnets.target,
                         std::max(*facts[id].target, kMarginOverLevel * balance.gauge.cautious()));

  const bool urgent = balance.gauge.overloaded || reading.utilization > kPlainlyOverloaded;
  load.admission = balance.valves.subnets.adjust(load.admission, priorities, readings.subnets,
                                                 balance.gauge.smoothed,
                                                 urgent ? Resolve::kHurry : Resolve::kStop);
  shed_resolvers(load, priorities, readings.resolvers,
                 may_move_resolvers(survey, balance.gauge, id));
  return find_restraint(survey, load, id, *facts[id].target);
}

void resume(RegionLoad& load, double still_cached) {
  Balance& balance = *load.balance;
  load.admission = balance.resolvers = {.admit = 1, .cached = still_cached};
  balance.valves = {};
  balance.gauge.latest = balance.gauge.smoothed = kFullOnReturn;
}

bool set_gates(std::span<const RegionFacts> facts, std::span<RegionLoad> loads,
               std::span<RegionGate> gates, Time now) {
  drop_niceties(facts, loads, now);
  const RoomSurvey survey(facts, loads);
  bool changed = false;
  const auto set = [&](auto& field, const auto& value) {
    changed |= std::exchange(field, value) != value;
  };
  for (geo::RegionId id = 0; id < static_cast<geo::RegionId>(loads.size()); ++id) {
    RegionLoad& load = loads[id];
    RegionGate& gate = gates[id];
    bool at_ease = !load.stale && now >= load.contested_until && !survey.is_near_a_swamping(id);
    for (const ClientKind kind : kClientKinds) {
      set(gate.doors[kind], survey.door(id, kind));
      if (load.balance) load.balance->welcomes[kind].share = gate.doors[kind].guests;
      at_ease &= load.admission_of(kind).admit >= 1;
    }
    set(gate.at_ease, at_ease);
    set(gate.skips_slow_start, now < load.hurried_until);
    set(gate.contained, survey.is_contained(id));
    set(gate.takes_excess, survey.takes_excess(id));
    set(gate.swamped_from, gate.contained && load.swamping ? load.swamping->since : kNever);
    set(gate.uptake, survey.uptake(id));
    set(gate.restraint, load.restraint);
    changed |= std::exchange(gate.spread, load.spread).end() != load.spread.end();
    // This matters only during a spread, when tables follow each other anyway.
    gate.roominess = survey.roominess(id);
  }
  return changed;
}

}  // namespace gslb::steering
