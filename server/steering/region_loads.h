#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "probes/reports.h"
#include "server/steering/damper.h"
#include "server/steering/load_controller.h"
#include "server/steering/notice.h"
#include "server/steering/outlier.h"
#include "server/steering/priority_bands.h"
#include "server/steering/region_layout.h"
#include "server/steering/restraint.h"

namespace gslb {

// When a region last lost all its endpoints, and when it last began a slow start.
struct RegionMoves {
  Time lost_at;
  Time back_at;

  bool operator==(const RegionMoves&) const = default;
};

using MovesByRegion = std::map<std::string, RegionMoves>;

// Where the state of a fleet's controller comes from.
enum class ControllerSource : uint8_t {
  kOtherNode,  // Which has just acted on a report.
  kThisNode,   // Its own, which has prevailed over another node's.
  kRecord,     // Found on joining, and of any age.
};

// What is known of one region's load. Only `live` means anything in a region without a feed.
struct RegionLoad {
  Admission admission;
  Damper damper;
  PriorityBands bands;
  Outlier outlier;
  Ramp spread = Ramp::constant(0);
  Ramp ceiling;  // Slow start, once the whole region has been out.

  std::optional<LoadReport> report;  // The latest.
  Time heard_at;                     // When it came or, before any has, when the wait began.
  Time awaited_from;                 // Silence before this is not the feed's fault.
  double target = 0;                 // As it floated at that report.
  std::string fault;                 // Why the feed gives no report; empty while it does.
  std::string warning;               // Why ejection has nothing to judge, as last announced.
  Restraint restraint = Restraint::kNone;
  bool stale = false;
  bool slow = false;
  bool shedding = false;  // As last announced.
  bool live = false;      // Some endpoint here is healthy and undrained.

  // In a fleet.
  std::optional<Time> followed_at;  // Of another node's step, unless this one has stepped since.
  RegionMoves moves;
};

// By region name.
using RememberedLoads = std::map<std::string, RegionLoad>;

// Runs each region's load controller and outlier detection on the reports of its feed.
class RegionLoads {
 public:
  void configure(const Globals& globals, const RememberedLoads& remembered, Time now);
  void set_layouts(std::vector<RegionLayout> layouts) { layouts_ = std::move(layouts); }
  [[nodiscard]] RememberedLoads remember() const;

  // Returns whether the controller acted on it. While another node's is acting, this one follows.
  bool report(RegionId id, LoadReport report, Time now, Notices& notices);
  void follow(RegionId id, const RegionLoad& theirs, ControllerSource source, Time now,
              Notices& notices);
  void inherit(RegionId id, RegionMoves moves) { loads_[id].moves = moves; }
  // Of the regions with a feed that have made any.
  [[nodiscard]] MovesByRegion moves() const;
  void fault(RegionId id, const std::string& cause, Notices& notices);
  // Notes the feeds that have gone stale, and the ejections that have ended.
  void advance(Time now, Notices& notices);
  [[nodiscard]] Time next_deadline() const;

  // `slow_start` is that of the endpoint which brought the region back, if it is back.
  void set_live(RegionId id, bool live, const Ramp& slow_start, Time now);

  const RegionLoad& operator[](RegionId id) const { return loads_[id]; }
  [[nodiscard]] const std::vector<RegionLoad>& all() const { return loads_; }
  [[nodiscard]] RegionGate gate(RegionId id) const;

 private:
  [[nodiscard]] const FeedSettings& feed(RegionId id) const { return *plan_->regions[id].load; }
  [[nodiscard]] Time stale_at(RegionId id) const;
  [[nodiscard]] double target_for(RegionId id) const;
  [[nodiscard]] bool all_over_capacity(RegionId id) const;
  [[nodiscard]] double standing_spread(RegionId id) const;
  [[nodiscard]] bool may_eject(RegionId id) const;

  void control(RegionId id, Duration elapsed, Time now, Notices& notices);
  void judge_errors(RegionId id, Time now, Notices& notices);
  void announce_shedding(RegionId id, const LoadReport& report, Notices& notices);
  void announce_ejection(RegionId id, Time now, Notices& notices) const;
  void announce(Notices& notices, Notice::Kind kind, RegionId id, const std::string& news) const;

  std::optional<Globals> plan_;
  // By RegionId.
  std::vector<RegionLayout> layouts_;
  Neighbours neighbours_;
  std::vector<RegionLoad> loads_;
};

}  // namespace gslb
