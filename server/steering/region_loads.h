#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/steering/headroom.h"
#include "server/steering/notice.h"
#include "server/steering/region_layout.h"
#include "server/steering/region_load.h"

namespace gslb::steering {

// Where the state of a fleet's controller comes from.
enum class ControllerSource : uint8_t {
  kOtherNode,  // Which has just acted on a report.
  kThisNode,   // Its own, which has prevailed over another node's.
  kRecord,     // Found on joining, and of any age.
};

enum class Presence : uint8_t {
  kLive,
  kFailed,  // By its probes, or ejected.
  kAbsent,  // Drained, or without an endpoint that has been probed.
};

// Runs each region's load controller and outlier detection on the reports of its feed.
class RegionLoads {
 public:
  void configure(const model::Globals& globals, const RememberedLoads& remembered, Time now);
  void set_layouts(const std::vector<RegionLayout>& layouts);
  [[nodiscard]] RememberedLoads remember() const;

  // Returns whether the controller acted on it. While another node's is acting, this one follows.
  bool report(geo::RegionId id, probes::LoadReport report, Time now, Notices& notices);
  void follow(geo::RegionId id, const RegionLoad& theirs, ControllerSource source, Time now,
              Notices& notices);
  void inherit(geo::RegionId id, RegionMoves moves) { loads_[id].moves = moves; }
  // Of the regions with a feed that have made any.
  [[nodiscard]] MovesByRegion moves() const;
  void fault(geo::RegionId id, const std::string& cause, Notices& notices);
  // Notes the feeds that have gone stale, and the ejections that have ended.
  void advance(Time now, Notices& notices);
  [[nodiscard]] Time next_deadline() const;

  // `slow_start` is that of the endpoint which brought the region back, if it is back.
  void set_presence(geo::RegionId id, Presence presence, const Ramp& slow_start, Time now);
  void set_reach(const ReachByRegion& reach);

  const RegionLoad& operator[](geo::RegionId id) const { return loads_[id]; }
  [[nodiscard]] const std::vector<RegionLoad>& all() const { return loads_; }

  // Whether answers would change with those that take_gates() would now give.
  [[nodiscard]] bool gates_changed() const { return gates_changed_; }
  // By RegionId.
  std::vector<RegionGate> take_gates(Time now);

 private:
  [[nodiscard]] const probes::FeedSettings& feed(geo::RegionId id) const {
    return *plan_->regions[id].load;
  }
  [[nodiscard]] Time stale_at(geo::RegionId id) const;
  [[nodiscard]] double standing_spread(geo::RegionId id) const;
  [[nodiscard]] bool may_eject(geo::RegionId id) const;

  [[nodiscard]] LoadReading reading_of(geo::RegionId id, const probes::LoadReport& report,
                                       Duration elapsed, Time now) const;

  void outdate_gates() { gates_due_ = Time::min(); }
  void update_gates(Time now);
  void control(geo::RegionId id, Duration elapsed, Time now, Notices& notices);
  void hear_while_out(geo::RegionId id, Time now, Notices& notices);
  void note_swamping(geo::RegionId id, Time now);
  void prolong_swamping(geo::RegionId id, Time now);
  void age_swamping(geo::RegionId id, Time now);
  void note_loss(geo::RegionId id, Presence presence, Time now);
  void note_return(geo::RegionId id, const Ramp& slow_start, Time now);
  void judge_errors(geo::RegionId id, Time now, Notices& notices);
  void announce_shedding(geo::RegionId id, const probes::LoadReport& report, Notices& notices);
  void restrain(geo::RegionId id, Restraint restraint, const probes::LoadReport& report,
                Notices& notices);
  void announce_ejection(geo::RegionId id, Time now, Notices& notices) const;
  void announce(Notices& notices, Notice::Kind kind, geo::RegionId id,
                const std::string& news) const;

  std::optional<model::Globals> plan_;
  // By RegionId.
  Neighbours neighbours_;
  std::vector<RegionLoad> loads_;
  std::vector<RegionFacts> facts_;
  std::vector<RegionGate> gates_;

  Time gates_due_;  // When they next need setting.
  bool gates_changed_ = false;
};

}  // namespace gslb::steering
