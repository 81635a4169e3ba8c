#include "server/steering/region_loads.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/hash.h"
#include "server/steering/regulator.h"

namespace gslb::steering {
namespace {

constexpr int kIntervalsUntilStale = 3;
// In a fleet: over one, so that ordinary jitter does not have two nodes act on one interval.
constexpr double kIntervalsUntilTakeover = 1.5;
constexpr Duration kOldestUsefulReport = 5min;
// Feeds are first polled after the first round of probes, which may take this long.
constexpr Duration kLongestStart = 5s;
// Below 1, so that a region hovering at its target is not announced at every report.
constexpr double kAnnouncedAdmit = 0.95;
// After a region has been over its target, and for as long as it then stays near it.
constexpr int kContestedForTtls = 20;
constexpr double kNearTarget = 0.9;
// The same fault in a feed gives a lower report at a quieter hour.
constexpr double kFallUntilTrusted = 5;
// A region can take the overflow of a neighbour up to this many times its size.
constexpr double kBearableSizeRatio = 2;

}  // namespace

void RegionLoads::configure(const model::Globals& globals, const RememberedLoads& remembered,
                            Time now) {
  const bool starting = !plan_;
  plan_ = globals;
  neighbours_ = rank_neighbours(globals.regions);
  loads_.clear();
  facts_.clear();
  gates_.clear();
  outdate_gates();
  for (const model::Region& region : plan_->regions) {
    facts_.push_back({.capacity = region.capacity,
                      .target = region.load ? std::optional(region.load->target) : std::nullopt,
                      .ttl = RegionLayout().ttl});
    gates_.push_back({.has_feed = region.load.has_value(),
                      .salt = stable_hash(region.name),
                      .capacity = region.capacity});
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

bool RegionLoads::report(geo::RegionId id, probes::LoadReport report, Time now, Notices& notices) {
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
  outdate_gates();

  const bool following = load.followed_at && elapsed < kIntervalsUntilTakeover * interval;
  if (load.fallen || load.is_swamped()) hear_while_out(id, now, notices);
  if (following || !(load.live || load.swamping)) return false;
  load.followed_at.reset();
  if (!load.live) return true;
  control(id, elapsed, now, notices);
  judge_errors(id, now, notices);
  return true;
}

void RegionLoads::follow(geo::RegionId id, const RegionLoad& theirs, ControllerSource source,
                         Time now, Notices& notices) {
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
  load.spread = theirs.spread;
  load.ceiling = theirs.ceiling;
  load.hurried_until = theirs.hurried_until;
  load.shaken_until = std::max(load.shaken_until, theirs.shaken_until);
  if (theirs.swamping) load.swamping = theirs.swamping;
  load.target = theirs.target;
  outdate_gates();
  if (theirs.balance) {
    load.balance = theirs.balance;
  } else if (theirs.report) {
    // A node that keeps no balance treats resolvers as it does subnets.
    take_stock(facts_, loads_, id, reading_of(id, *theirs.report, feed(id).interval, now));
    load.balance->resolvers = load.admission;
  }
  if (theirs.report) {
    restrain(id, theirs.restraint, *theirs.report, notices);
    announce_shedding(id, *theirs.report, notices);
  }

  if (!feed(id).ejection || load.outlier.ejected) return;
  load.outlier = theirs.outlier;
  load.outlier.ejected &= now < load.outlier.until;
  if (load.outlier.ejected) announce_ejection(id, now, notices);
}

MovesByRegion RegionLoads::moves() const {
  MovesByRegion all;
  for (size_t id = 0; id < loads_.size(); ++id) {
    const model::Region& region = plan_->regions[id];
    if (region.load && loads_[id].moves != RegionMoves()) all[region.name] = loads_[id].moves;
  }
  return all;
}

LoadReading RegionLoads::reading_of(geo::RegionId id, const probes::LoadReport& report,
                                    Duration elapsed, Time now) const {
  return {.utilization = report.utilization,
          .target = *facts_[id].target,
          .ttl = facts_[id].ttl,
          .elapsed = elapsed,
          .delay = std::max(now - report.observed_at, Duration{}),
          .ceiling = loads_[id].ceiling.at(now)};
}

void RegionLoads::control(geo::RegionId id, Duration elapsed, Time now, Notices& notices) {
  RegionLoad& load = loads_[id];
  const probes::LoadReport& report = *load.report;
  const Duration ttl = facts_[id].ttl;
  LoadReading reading = reading_of(id, report, elapsed, now);
  const bool was_distrusted = load.restraint == Restraint::kDistrustedFeed;
  const double suspected = report.utilization * (was_distrusted ? kFallUntilTrusted : 1);
  if (RoomSurvey(facts_, loads_).is_incredible(id, suspected)) {
    return restrain(id, Restraint::kDistrustedFeed, report, notices);
  }
  if (was_distrusted) restrain(id, Restraint::kNone, report, notices);

  take_stock(facts_, loads_, id, reading);
  const Restraint restraint = shed(facts_, loads_, id, reading);
  reading.target = load.target;
  const double spread = sheds_hard(reading) ? 1 : standing_spread(id);
  if (spread > load.spread.at(now)) load.spread = spreading(now, ttl, spread);
  if (report.utilization > load.target * (now < load.contested_until ? kNearTarget : 1)) {
    load.contested_until = now + kContestedForTtls * control_period(ttl);
  }

  restrain(id, restraint, report, notices);
  announce_shedding(id, report, notices);

  // The configured interval, since a measured one would cross the limit by mere jitter.
  const Duration dead_time = feed(id).interval + reading.delay;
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

void RegionLoads::announce_shedding(geo::RegionId id, const probes::LoadReport& report,
                                    Notices& notices) {
  RegionLoad& load = loads_[id];
  const double admit = load.admission.admit;
  if (!load.shedding && admit < kAnnouncedAdmit) {
    load.shedding = true;
    announce(
        notices, Notice::Kind::kShedding, id,
        fmt::format("shedding load: utilization {:.2f} by {}, target {:.2f}, admitting {:.0f}%",
                    report.utilization, report.binding, load.target, admit * 100));
  } else if (load.shedding && admit >= 1) {
    load.shedding = false;
    if (load.restraint != Restraint::kNone) return;
    announce(notices, Notice::Kind::kSheddingEnded, id, "no longer shedding load");
  }
}

void RegionLoads::restrain(geo::RegionId id, Restraint restraint, const probes::LoadReport& report,
                           Notices& notices) {
  using enum Notice::Kind;
  const Restraint before = std::exchange(loads_[id].restraint, restraint);
  if (before == restraint) return;
  const auto say = [&](Notice::Kind kind, std::string_view news) {
    announce(notices, kind, id, fmt::format("utilization {:.2f}: {}", report.utilization, news));
  };
  if (restraint != Restraint::kNone) {
    say(is_of_feed(restraint) ? kFeedFault : kShedding, advice_on(restraint));
  } else if (is_of_feed(before)) {
    say(kFeedRestored, "its feed is believed again");
  } else {
    say(kSheddingEnded, "no longer holding back");
  }
}

// Even a gentle cut in a large region can swamp a small neighbour, so part of its overflow is
// always spread. This goes by size alone: spreading relieves the neighbour, so a rule that went by
// the neighbour's load would turn itself on and off for ever.
double RegionLoads::standing_spread(geo::RegionId id) const {
  const std::vector<geo::RegionId>& reach = facts_[id].reach;
  if (loads_[id].admission.admit >= 1 || reach.empty()) return 0;
  return 1 - kBearableSizeRatio * facts_[reach.front()].capacity / facts_[id].capacity;
}

void RegionLoads::judge_errors(geo::RegionId id, Time now, Notices& notices) {
  RegionLoad& load = loads_[id];
  const auto& settings = feed(id).ejection;
  if (!settings || !load.report->counts) return;
  if (!load.outlier.observe(*load.report->counts, *settings) || !may_eject(id)) return;

  load.outlier.eject(now, *settings);
  announce_ejection(id, now, notices);
}

void RegionLoads::announce_ejection(geo::RegionId id, Time now, Notices& notices) const {
  const RegionLoad& load = loads_[id];
  announce(notices, Notice::Kind::kEjected, id,
           fmt::format("ejected for {}: {:.0f}% of its requests fail",
                       format_duration(load.outlier.until - now), load.outlier.error_ratio * 100));
}

// Regions that are out for any reason count against the limit: errors that are everywhere must
// not pile all traffic on the last region standing.
bool RegionLoads::may_eject(geo::RegionId id) const {
  int regions = 0;
  int out = 0;
  for (size_t other = 0; other < loads_.size(); ++other) {
    if (facts_[other].group != facts_[id].group) continue;
    ++regions;
    if (!loads_[other].live) ++out;
  }
  return out + 1 <= plan_->max_ejected_share * regions;
}

void RegionLoads::fault(geo::RegionId id, const std::string& cause, Notices& notices) {
  RegionLoad& load = loads_[id];
  if (load.fault.empty()) {
    announce(notices, Notice::Kind::kFeedFault, id,
             fmt::format("load feed gave no report: {}; holding the admit fraction at {:.2f}",
                         cause, load.admission.admit));
  }
  load.fault = cause;
}

Time RegionLoads::stale_at(geo::RegionId id) const {
  if (!plan_->regions[id].load || loads_[id].stale) return kNever;
  const RegionLoad& load = loads_[id];
  return std::max(load.heard_at, load.awaited_from) + kIntervalsUntilStale * feed(id).interval;
}

void RegionLoads::advance(Time now, Notices& notices) {
  for (geo::RegionId id = 0; id < static_cast<geo::RegionId>(loads_.size()); ++id) {
    RegionLoad& load = loads_[id];
    if (now >= stale_at(id)) {
      load.stale = true;
      load.fallen = false;
      outdate_gates();
      announce(notices, Notice::Kind::kFeedFault, id,
               fmt::format("load feed is stale: no report for {}; holding the admit fraction at "
                           "{:.2f}",
                           format_duration(now - load.heard_at), load.admission.admit));
    }
    age_swamping(id, now);
    if (load.outlier.ejected && now >= load.outlier.until) {
      load.outlier.ejected = false;
      announce(notices, Notice::Kind::kEjectionEnded, id, "ejection is over");
    }
  }
  update_gates(now);
}

Time RegionLoads::next_deadline() const {
  Time deadline = gates_due_;
  for (geo::RegionId id = 0; id < static_cast<geo::RegionId>(loads_.size()); ++id) {
    deadline = std::min(deadline, stale_at(id));
    if (loads_[id].swamping) deadline = std::min(deadline, loads_[id].swamping->until);
    if (loads_[id].outlier.ejected) deadline = std::min(deadline, loads_[id].outlier.until);
  }
  return deadline;
}

void RegionLoads::set_reach(const ReachByRegion& reach) {
  for (size_t id = 0; id < reach.size(); ++id) {
    facts_[id].reach = neighbours_[id];
    std::erase_if(facts_[id].reach, [&](geo::RegionId other) {
      return !std::ranges::binary_search(reach[id], other);
    });
  }
  outdate_gates();
}

void RegionLoads::set_layouts(const std::vector<RegionLayout>& layouts) {
  for (size_t id = 0; id < layouts.size(); ++id) {
    if (facts_[id].priorities != layouts[id].priorities) outdate_gates();
    facts_[id].priorities = layouts[id].priorities;
    facts_[id].group = layouts[id].group;
    facts_[id].ttl = layouts[id].ttl;
  }
}

void RegionLoads::update_gates(Time now) {
  if (now < gates_due_) return;
  gates_due_ = kNever;
  if (std::ranges::none_of(gates_, &RegionGate::has_feed)) return;
  gates_changed_ |= set_gates(facts_, loads_, gates_, now);
  for (const RegionLoad& load : loads_) {
    for (const Time end : {load.contested_until, load.hurried_until, load.shaken_until}) {
      if (end > now) gates_due_ = std::min(gates_due_, end);
    }
  }
}

std::vector<RegionGate> RegionLoads::take_gates(Time now) {
  update_gates(now);
  gates_changed_ = false;
  return gates_;
}

void RegionLoads::announce(Notices& notices, Notice::Kind kind, geo::RegionId id,
                           const std::string& news) const {
  const std::string& region = plan_->regions[id].name;
  notices.push_back({kind, fmt::format("region {}: {}", region, news), region});
}

}  // namespace gslb::steering
