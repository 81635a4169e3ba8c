#include "server/steering/region_loads.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/hash.h"

namespace gslb {
namespace {

constexpr int kIntervalsUntilStale = 3;
// In a fleet: over one, so that ordinary jitter does not have two nodes act on one interval.
constexpr double kIntervalsUntilTakeover = 1.5;
constexpr Duration kOldestUsefulReport = 5min;
// Feeds are first polled after the first round of probes, which may take this long.
constexpr Duration kLongestStart = 5s;
// Below 1, so that a region hovering at its target is not announced at every report.
constexpr double kAnnouncedAdmit = 0.95;
// A region can take the overflow of a neighbour up to this many times its size.
constexpr double kBearableSizeRatio = 2;

}  // namespace

void RegionLoads::configure(const Globals& globals, const RememberedLoads& remembered, Time now) {
  const bool starting = !plan_;
  plan_ = globals;
  layouts_.assign(globals.regions.size(), {});
  neighbours_ = rank_neighbours(globals.regions);
  loads_.clear();
  for (const Region& region : plan_->regions) {
    const auto earlier = remembered.find(region.name);
    const bool known = region.load && earlier != remembered.end();
    RegionLoad& load = loads_.emplace_back(known ? earlier->second : RegionLoad());
    if (!load.report) load.heard_at = now;
    if (starting) load.awaited_from = now + kLongestStart;
    if (!region.load || !region.load->ejection) load.outlier = {};
  }
}

RememberedLoads RegionLoads::remember() const {
  RememberedLoads remembered;
  for (size_t id = 0; id < loads_.size(); ++id) {
    if (plan_->regions[id].load) remembered[plan_->regions[id].name] = loads_[id];
  }
  return remembered;
}

bool RegionLoads::report(RegionId id, LoadReport report, Time now, Notices& notices) {
  RegionLoad& load = loads_[id];
  // Acting on one measurement again and again would empty the region.
  if (load.report && report.observed_at <= load.report->observed_at) return false;
  if (now - report.observed_at > kOldestUsefulReport) {
    fault(id, "its reports are over " + format_duration(kOldestUsefulReport) + " old", notices);
    return false;
  }
  if (load.stale || !load.fault.empty()) {
    announce(notices, Notice::Kind::kFeedRestored, id, "load feed is reporting again");
  }
  if (report.counts) load.warning.clear();
  if (!report.warning.empty() && std::exchange(load.warning, report.warning) != report.warning) {
    announce(notices, Notice::Kind::kFeedFault, id,
             "ejection has nothing to judge: " + report.warning);
  }

  const Duration interval = feed(id).interval;
  const Time last_step = load.followed_at.value_or(load.report ? load.heard_at : now - interval);
  const Duration elapsed = std::min(now - last_step, kIntervalsUntilStale * interval);
  // A sender's fast clock must not make its later reports look old.
  report.observed_at = std::min(report.observed_at, now);
  load.report = std::move(report);
  load.heard_at = load.awaited_from = now;
  load.stale = false;
  load.fault.clear();

  const bool following = load.followed_at && elapsed < kIntervalsUntilTakeover * interval;
  if (following || !load.live) return false;
  load.followed_at.reset();
  control(id, elapsed, now, notices);
  judge_errors(id, now, notices);
  return true;
}

void RegionLoads::follow(RegionId id, const RegionLoad& theirs, ControllerSource source, Time now,
                         Notices& notices) {
  RegionLoad& load = loads_[id];
  if (source == ControllerSource::kRecord) {
    const Time outdated_at = theirs.heard_at + kIntervalsUntilStale * feed(id).interval;
    if (load.report && load.heard_at > outdated_at) return;
    load.followed_at = std::min(theirs.heard_at, now);
  } else if (source == ControllerSource::kOtherNode) {
    // A region that was out for that node alone, as under a local drain, need not start slowly
    // here.
    if (load.live && now >= load.ceiling.end() && now < theirs.ceiling.end()) return;
    load.followed_at = now;
  } else {
    load.followed_at.reset();
  }
  load.admission = theirs.admission;
  load.bands = {};
  load.spread = theirs.spread;
  load.ceiling = theirs.ceiling;
  load.target = theirs.target;
  if (theirs.report) announce_shedding(id, *theirs.report, notices);

  if (!feed(id).ejection || load.outlier.ejected) return;
  load.outlier = theirs.outlier;
  load.outlier.ejected &= now < load.outlier.until;
  if (load.outlier.ejected) announce_ejection(id, now, notices);
}

MovesByRegion RegionLoads::moves() const {
  MovesByRegion all;
  for (size_t id = 0; id < loads_.size(); ++id) {
    const Region& region = plan_->regions[id];
    if (region.load && loads_[id].moves != RegionMoves()) all[region.name] = loads_[id].moves;
  }
  return all;
}

void RegionLoads::control(RegionId id, Duration elapsed, Time now, Notices& notices) {
  RegionLoad& load = loads_[id];
  const LoadReport& report = *load.report;
  const Duration ttl = layouts_[id].ttl;
  const Duration delay = now - report.observed_at;
  load.target = target_for(id);
  LoadReading reading{report.utilization, load.target, ttl, elapsed, delay, load.ceiling.at(now)};
  load.damper.observe(reading, load.admission);
  reading.share_of_gain = load.damper.share_of_gain;
  load.admission = load.bands.adjust(load.admission, layouts_[id].priorities, reading);
  const double spread = sheds_hard(reading) ? 1 : standing_spread(id);
  if (spread > load.spread.at(now)) load.spread = spreading(now, ttl, spread);

  announce_shedding(id, report, notices);

  // The configured interval, since a measured one would cross the limit by mere jitter.
  const Duration dead_time = feed(id).interval + delay;
  if (!load.slow && dead_time > ttl / 3) {
    load.slow = true;
    announce(
        notices, Notice::Kind::kFeedSlow, id,
        fmt::format("load feed is too slow for a TTL of {}: its interval and delay come to {}, "
                    "over a third of that, so shedding will be sluggish",
                    format_duration(ttl), format_duration(dead_time)));
  } else if (dead_time < ttl / 4) {
    load.slow = false;
  }
}

void RegionLoads::announce_shedding(RegionId id, const LoadReport& report, Notices& notices) {
  RegionLoad& load = loads_[id];
  const double admit = load.admission.admit;
  const Restraint restraint =
      all_over_capacity(id) ? Restraint::kAllOverCapacity : Restraint::kNone;
  if (std::exchange(load.restraint, restraint) != restraint) {
    if (restraint == Restraint::kNone) {
      announce(notices, Notice::Kind::kSheddingEnded, id, "there is room for its clients again");
    } else {
      announce(notices, Notice::Kind::kShedding, id,
               fmt::format("utilization {:.2f}: {}", report.utilization, advice_on(restraint)));
    }
  }
  if (!load.shedding && admit < kAnnouncedAdmit) {
    load.shedding = true;
    announce(
        notices, Notice::Kind::kShedding, id,
        fmt::format("shedding load: utilization {:.2f} by {}, target {:.2f}, admitting {:.0f}%",
                    report.utilization, report.binding, load.target, admit * 100));
  } else if (load.shedding && admit >= 1) {
    load.shedding = false;
    if (restraint != Restraint::kNone) return;
    announce(notices, Notice::Kind::kSheddingEnded, id, "no longer shedding load");
  }
}

bool RegionLoads::all_over_capacity(RegionId id) const {
  // Lower once it has been said, so that noise does not have it said again and again.
  const double full = loads_[id].restraint == Restraint::kAllOverCapacity ? 0.9 : 1;
  for (size_t other = 0; other < loads_.size(); ++other) {
    const RegionLoad& load = loads_[other];
    if (!load.live || layouts_[other].group != layouts_[id].group) continue;
    if (!load.report || load.report->utilization <= full) return false;
  }
  return true;
}

// The target floats only on evidence that there is no room elsewhere. A region without a feed is
// taken to have room, and so are the others when none of them is reporting.
double RegionLoads::target_for(RegionId id) const {
  const double configured = feed(id).target;
  double demand = 0;
  double capacity = 0;
  int live = 0;
  int reporting = 0;
  for (size_t other = 0; other < loads_.size(); ++other) {
    const RegionLoad& load = loads_[other];
    if (!load.live || layouts_[other].group != layouts_[id].group) continue;
    if (!plan_->regions[other].load) return configured;
    ++live;
    if (!load.report || load.stale) continue;
    ++reporting;
    demand += load.report->utilization * plan_->regions[other].capacity;
    capacity += plan_->regions[other].capacity;
  }
  return reporting == 1 && live > 1 ? configured : floating_target(configured, demand / capacity);
}

// Even a gentle cut in a large region can swamp a small neighbour, so part of its overflow is
// always spread. This goes by size alone: spreading relieves the neighbour, so a rule that went by
// the neighbour's load would turn itself on and off for ever.
double RegionLoads::standing_spread(RegionId id) const {
  const auto next = std::ranges::find_if(neighbours_[id], [&](RegionId other) {
    return other != id && loads_[other].live && layouts_[other].group == layouts_[id].group;
  });
  if (loads_[id].admission.admit >= 1 || next == neighbours_[id].end()) return 0;
  return 1 - kBearableSizeRatio * plan_->regions[*next].capacity / plan_->regions[id].capacity;
}

void RegionLoads::judge_errors(RegionId id, Time now, Notices& notices) {
  RegionLoad& load = loads_[id];
  const auto& settings = feed(id).ejection;
  if (!settings || !load.report->counts) return;
  if (!load.outlier.observe(*load.report->counts, *settings) || !may_eject(id)) return;

  load.outlier.eject(now, *settings);
  announce_ejection(id, now, notices);
}

void RegionLoads::announce_ejection(RegionId id, Time now, Notices& notices) const {
  const RegionLoad& load = loads_[id];
  announce(notices, Notice::Kind::kEjected, id,
           fmt::format("ejected for {}: {:.0f}% of its requests fail",
                       format_duration(load.outlier.until - now), load.outlier.error_ratio * 100));
}

// Regions that are out for any reason count against the limit: errors that are everywhere must
// not pile all traffic on the last region standing.
bool RegionLoads::may_eject(RegionId id) const {
  int regions = 0;
  int out = 0;
  for (size_t other = 0; other < loads_.size(); ++other) {
    if (layouts_[other].group != layouts_[id].group) continue;
    ++regions;
    if (!loads_[other].live) ++out;
  }
  return out + 1 <= plan_->max_ejected_share * regions;
}

void RegionLoads::fault(RegionId id, const std::string& cause, Notices& notices) {
  RegionLoad& load = loads_[id];
  if (load.fault.empty()) {
    announce(notices, Notice::Kind::kFeedFault, id,
             fmt::format("load feed gave no report: {}; holding the admit fraction at {:.2f}",
                         cause, load.admission.admit));
  }
  load.fault = cause;
}

Time RegionLoads::stale_at(RegionId id) const {
  if (!plan_->regions[id].load || loads_[id].stale) return kNever;
  const RegionLoad& load = loads_[id];
  return std::max(load.heard_at, load.awaited_from) + kIntervalsUntilStale * feed(id).interval;
}

void RegionLoads::advance(Time now, Notices& notices) {
  for (RegionId id = 0; id < static_cast<RegionId>(loads_.size()); ++id) {
    RegionLoad& load = loads_[id];
    if (now >= stale_at(id)) {
      load.stale = true;
      announce(notices, Notice::Kind::kFeedFault, id,
               fmt::format("load feed is stale: no report for {}; holding the admit fraction at "
                           "{:.2f}",
                           format_duration(now - load.heard_at), load.admission.admit));
    }
    if (load.outlier.ejected && now >= load.outlier.until) {
      load.outlier.ejected = false;
      announce(notices, Notice::Kind::kEjectionEnded, id, "ejection is over");
    }
  }
}

Time RegionLoads::next_deadline() const {
  Time deadline = kNever;
  for (RegionId id = 0; id < static_cast<RegionId>(loads_.size()); ++id) {
    deadline = std::min(deadline, stale_at(id));
    if (loads_[id].outlier.ejected) deadline = std::min(deadline, loads_[id].outlier.until);
  }
  return deadline;
}

void RegionLoads::set_live(RegionId id, bool live, const Ramp& slow_start, Time now) {
  RegionLoad& load = loads_[id];
  if (live && !load.live && now < slow_start.end()) {
    // Caches hold none of it any more, and what it could bear before says nothing now.
    load.admission = {.admit = 1, .cached = kSlowStartShare};
    load.damper = {};
    load.bands = {};
    load.ceiling = slow_start;
    load.moves.back_at = slow_start.start;
  }
  if (!live && load.live) load.moves.lost_at = now;
  if (!live) load.restraint = Restraint::kNone;
  load.live = live;
}

RegionGate RegionLoads::gate(RegionId id) const {
  const Region& region = plan_->regions[id];
  return {.admit = admit_by_priority(loads_[id].admission.admit, layouts_[id].priorities),
          .capacity = region.capacity,
          .salt = stable_hash(region.name),
          .has_feed = region.load.has_value(),
          .spread = loads_[id].spread};
}

void RegionLoads::announce(Notices& notices, Notice::Kind kind, RegionId id,
                           const std::string& news) const {
  const std::string& region = plan_->regions[id].name;
  notices.push_back({kind, fmt::format("region {}: {}", region, news), region});
}

}  // namespace gslb
