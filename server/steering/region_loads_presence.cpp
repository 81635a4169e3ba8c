// What becomes of a region's controller when the region goes out, and when it comes back.

#include <algorithm>
#include <utility>

#include "server/steering/region_loads.h"
#include "server/steering/regulator.h"

namespace gslb::steering {
namespace {

// Long enough for an overload to go round the regions and come back.
constexpr int kShakenForTtls = 15;
// From the first of a region's endpoints to time out under load to the last.
constexpr Duration kLongestFall = 30s;
// For a queue to drain and a breaker to close. After that, load is not why its probes fail.
constexpr Duration kLongestDrain = 2min;
// Those whom nobody takes stay, so a region holds more of its clients than it admits.
constexpr double kLeastHeld = 0.5;

}  // namespace

void RegionLoads::set_presence(geo::RegionId id, Presence presence, const Ramp& slow_start,
                               Time now) {
  const bool live = presence == Presence::kLive;
  if (live == loads_[id].live) return;
  if (live) {
    note_return(id, slow_start, now);
  } else {
    note_loss(id, presence, now);
  }
  loads_[id].live = live;
  outdate_gates();
}

void RegionLoads::note_loss(geo::RegionId id, Presence presence, Time now) {
  RegionLoad& load = loads_[id];
  load.moves.lost_at = now;
  load.fallen =
      presence == Presence::kFailed && !load.stale && load.restraint != Restraint::kDistrustedFeed;
  if (!load.fallen) load.swamping.reset();
  if (load.balance) load.balance->gauge.sturdy = false;
  // A resolver may be a lump, which is safest where it would have gone without feeds.
  load.spreads.resolvers = RoomSurvey(facts_, loads_).would_swamp_its_neighbour(id);
  // Without knowing how much there is, it could fell all the others.
  if (is_of_feed(load.restraint)) load.spreads = {false, false};
  note_swamping(id, now);
  if (!load.swamping || load.restraint != Restraint::kCascade) load.restraint = Restraint::kNone;
}

void RegionLoads::hear_while_out(geo::RegionId id, Time now, Notices& notices) {
  RegionLoad& load = loads_[id];
  if (!load.balance) return;
  const probes::LoadReport& report = *load.report;
  // One that takes the excess of larger regions may report anything.
  if (!load.swamping && RoomSurvey(facts_, loads_).is_incredible(id, report.utilization)) return;

  // Probes can fail before the report that shows why has arrived.
  if (report.observed_at < load.moves.lost_at + facts_[id].ttl &&
      report.utilization > load.balance->gauge.latest) {
    load.balance->gauge.latest = report.utilization;
    note_swamping(id, now);
  }
  if (load.swamping) {
    load.swamping->departed =
        refreshed_share({.ttl = facts_[id].ttl, .elapsed = now - load.moves.lost_at});
    if (report.utilization > kFull) prolong_swamping(id, now);
  }
  const bool cascading = load.swamping && RoomSurvey(facts_, loads_).is_in_cascade(id);
  restrain(id, cascading ? Restraint::kCascade : Restraint::kNone, report, notices);
}

void RegionLoads::note_swamping(geo::RegionId id, Time now) {
  RegionLoad& load = loads_[id];
  // One that has been swamped is taken to be so again, ahead of a feed that may be late.
  if (!load.fell_overloaded() && !(load.fallen && load.balance && load.shaken)) return;
  if (!load.swamping) load.swamping = {.since = load.moves.lost_at - kLongestFall};
  const double held = std::max({load.admission.cached, load.balance->resolvers.cached, kLeastHeld});
  load.swamping->demand = std::max(load.balance->gauge.cautious(), 1.0) / held;
  load.swamping->departed = 0;
  prolong_swamping(id, now);
}

void RegionLoads::prolong_swamping(geo::RegionId id, Time now) {
  RegionLoad& load = loads_[id];
  load.swamping->until = now + kLongestDrain;
  load.shaken_until = now + kShakenForTtls * control_period(facts_[id].ttl);
  load.shaken = true;
}

void RegionLoads::age_swamping(geo::RegionId id, Time now) {
  RegionLoad& load = loads_[id];
  if (load.swamping && (load.stale || now >= load.swamping->until)) {
    load.swamping.reset();
    if (!load.live) load.restraint = Restraint::kNone;
    outdate_gates();
  }
  // One that falls silent too has died, and is no sign that an overload can be contained.
  if (load.stale && !load.live) load.shaken_until = {};
  const bool shaken = load.swamping || now < load.shaken_until;
  if (std::exchange(load.shaken, shaken) != shaken) outdate_gates();
}

void RegionLoads::note_return(geo::RegionId id, const Ramp& slow_start, Time now) {
  RegionLoad& load = loads_[id];
  if (RoomSurvey(facts_, loads_).group_is_out(id)) {
    for (size_t other = 0; other < loads_.size(); ++other) {
      if (facts_[other].group == facts_[id].group) loads_[other].all_out_until = now;
    }
  }
  const Time leaving_since = std::max(load.moves.lost_at, load.all_out_until);
  const double ttls_out = to_seconds(now - leaving_since) / to_seconds(facts_[id].ttl);
  const double still_cached = std::max(1 - ttls_out, kSlowStartShare);
  if (load.fell_overloaded() && load.shaken) {
    // It has run all along and is not cold, and the others are bearing its load.
    resume(load, still_cached);
    load.ceiling = {};
    load.hurried_until = slow_start.end();
    load.moves.back_at = now;
  } else if (now < slow_start.end()) {
    // Caches have been dropping it, and what it could bear before says nothing now.
    load.admission = {.admit = 1, .cached = still_cached};
    load.hurried_until = {};
    load.balance.reset();
    load.ceiling = slow_start;
    load.moves.back_at = slow_start.start;
  }
  load.spreads = {true, true};
  load.fallen = false;
}

}  // namespace gslb::steering
