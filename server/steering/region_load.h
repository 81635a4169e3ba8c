#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "probes/reports.h"
#include "server/steering/door.h"
#include "server/steering/outlier.h"
#include "server/steering/ramp.h"
#include "server/steering/restraint.h"
#include "server/steering/valve.h"

namespace gslb::steering {

// When a region last lost all its endpoints, and when it last began a slow start.
struct RegionMoves {
  Time lost_at;
  Time back_at;

  bool operator==(const RegionMoves&) const = default;
};

// A region's utilization, by the reports that its controller has acted on.
struct Gauge {
  double latest = 0;
  double smoothed = 0;  // Without most of the noise.
  double usual = 0;     // Over several TTLs.
  double peak = 0;      // Since it began to shed.
  bool overloaded = false;
  bool sturdy = false;  // It has stayed up well over capacity, so it refuses what it cannot serve.
  Duration overloaded_for{};
  Duration step_shows_for{};  // After a step up: until the others will have reported too.

  void observe(const LoadReading& reading, bool shedding);
  [[nodiscard]] bool has_been_over_capacity() const { return overloaded || peak > 1; }
  // Quick to rise and slow to fall.
  [[nodiscard]] double cautious() const { return std::max(latest, smoothed); }
};

// What a region takes of the clients that others turn away. Amounts are in units of capacity.
struct Welcome {
  double share = 1;
  // What caches are thought to hold: all that was turned away, and the part of it that came here.
  double offered = 0;
  double taken = 0;
  double gain = 0;       // The part of its room that it offers at once.
  double allowance = 0;  // The most to take in all, should the feed fall silent.
};

// The part of a region's controller that a node of release 0.1 neither has nor shares.
struct Balance {
  Gauge gauge;
  Admission resolvers;
  ByClientKind<Valve> valves;
  ByClientKind<Welcome> welcomes;
};

// A spell in which a region's probes time out for its load, so that all its clients are guests.
// It outlasts the region's return, since its services come back one by one.
struct Swamping {
  Time since;
  Time until;
  double demand = 0;    // As utilization, when it fell.
  double departed = 0;  // The share of caches that have asked again since then.
};

// What is known of one region's load. Only `live` means anything in a region without a feed.
struct RegionLoad {
  Admission admission;             // Of client subnets.
  std::optional<Balance> balance;  // Absent until a report has been believed.
  std::optional<Swamping> swamping;
  Outlier outlier;
  Ramp spread = Ramp::constant(0);
  ByClientKind<bool> spreads{true, true};  // Whether its clients may be, while it is out.
  Ramp ceiling;                            // Slow start, once the whole region has been out.
  Time hurried_until;                      // The end of a slow start that is being skipped.

  std::optional<probes::LoadReport> report;  // The latest.
  Time heard_at;        // When it came or, before any has, when the wait began.
  Time awaited_from;    // Silence before this is not the feed's fault.
  double target = 0;    // As it floated at that report.
  std::string fault;    // Why the feed gives no report; empty while it does.
  std::string warning;  // Why ejection has nothing to judge, as last announced.
  Restraint restraint = Restraint::kNone;
  Time contested_until;  // While another nameserver may be shedding, though this one is not.
  Time all_out_until;    // While its whole group was out, its clients did not leave.
  Time shaken_until;     // For a while after it has been swamped.
  bool shaken = false;   // Until then, and for as long as it is swamped.
  bool stale = false;
  bool slow = false;
  bool shedding = false;  // As last announced.
  bool live = false;      // Some endpoint here is healthy and undrained.
  bool fallen = false;  // It is out by its probes or its errors, with a feed that can be believed.

  // In a fleet.
  std::optional<Time> followed_at;  // Of another node's step, unless this one has stepped since.
  RegionMoves moves;

  [[nodiscard]] const Admission& admission_of(ClientKind kind) const {
    return kind == ClientKind::kResolver && balance ? balance->resolvers : admission;
  }
  [[nodiscard]] bool has_fallen_silent() const { return stale && report; }
  [[nodiscard]] bool is_swamped() const { return swamping && !live; }
  [[nodiscard]] bool fell_overloaded() const {
    return fallen && balance && balance->gauge.cautious() > kFull;
  }
  // Whether it turns nobody away, and caches hold nothing else.
  [[nodiscard]] bool takes_everyone() const;
};

// By region name.
using RememberedLoads = std::map<std::string, RegionLoad>;
using MovesByRegion = std::map<std::string, RegionMoves>;

}  // namespace gslb::steering
