#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "server/steering/drain.h"
#include "server/steering/endpoint_health.h"
#include "server/steering/notice.h"
#include "server/steering/region_loads.h"
#include "server/steering/route_builder.h"
#include "server/steering/table.h"

namespace gslb {

// Send one when next_deadline() comes.
struct Tick {};

struct ProbesFinished {
  std::vector<ProbeResult> results;
};

// A report, or the reason why the feed gave none. Ignored unless the region has a feed.
struct FeedRead {
  std::string region;
  Result<LoadReport> report;
};

struct DrainsChanged {
  std::vector<Drain> drains;  // All of them.
};

struct AnswersCounted {
  std::vector<uint64_t> answers;  // By ServiceId, since the last such event.
};

// Health, drains and controller state carry over, by name.
struct PlanChanged {
  std::shared_ptr<const Plan> plan;
};

// What the other nameservers of a fleet see.
struct VotesChanged {
  Tallies tallies;  // Only those that have changed.
};

// The state of a region's controller, as the fleet has it.
struct ControllerShared {
  std::string region;
  RegionLoad load;
  ControllerSource source;
};

// Lets a node that has just started take part in the spreads and slow starts that are under way.
struct MovesLearnt {
  MovesByRegion moves;
};

using Event = std::variant<Tick, ProbesFinished, FeedRead, DrainsChanged, AnswersCounted,
                           PlanChanged, VotesChanged, ControllerShared, MovesLearnt>;

struct Actions {
  std::vector<ProbeOrder> probes;  // Each must come back as a result.
  Notices notices;
  bool table_changed = false;
  // What a fleet should hear of.
  bool own_view_changed = false;       // A vote of this node, or which regions are live.
  std::optional<RegionId> controlled;  // Its controller has acted on a report.
};

// What a restart should not forget.
struct EngineMemory {
  RememberedHealth health;
  RememberedLoads loads;
  std::vector<Drain> drains;
};

// Turns probe results, load reports and drains into steering tables. It does no I/O and reads no
// clock, so the daemon, the simulator and the tests all run this same code.
class Engine {
 public:
  Engine(std::shared_ptr<const Plan> plan, uint64_t seed, Time now, EngineMemory memory = {});

  // `now` never goes back.
  Actions handle(Event event, Time now);
  [[nodiscard]] Time next_deadline() const;

  [[nodiscard]] const std::shared_ptr<const SteeringTable>& table() const { return table_; }
  [[nodiscard]] const Plan& plan() const { return *plan_; }
  [[nodiscard]] const EndpointHealth& health() const { return health_; }
  [[nodiscard]] const RegionLoads& loads() const { return loads_; }
  [[nodiscard]] const std::vector<Drain>& drains() const { return drains_; }
  [[nodiscard]] EngineMemory remember() const;

 private:
  void apply(Tick /*tick*/) {}
  void apply(const ProbesFinished& event);
  void apply(FeedRead event);
  void apply(DrainsChanged event);
  void apply(const AnswersCounted& event);
  void apply(PlanChanged event);
  void apply(const VotesChanged& event);
  void apply(const ControllerShared& event);
  void apply(const MovesLearnt& event);

  [[nodiscard]] std::optional<RegionId> region_with_feed(std::string_view name) const;
  void adopt(std::shared_ptr<const Plan> plan, const EngineMemory& memory);
  void follow_clock();
  void watch_probe_lag();
  void outdate_region(RegionId region);
  void rebuild_outdated();
  void rebuild(ServiceId service);
  void count_serving(const Route& route, int change);
  void publish();

  std::shared_ptr<const Plan> plan_;
  std::shared_ptr<const Neighbours> neighbours_;
  EndpointHealth health_;
  RegionLoads loads_;
  std::vector<Drain> drains_;

  struct Serving {
    int endpoints = 0;
    Ramp slow_start;  // Of the first one back.
  };
  std::vector<RouteState> routes_;  // By ServiceId.
  std::vector<Serving> serving_;    // By RegionId.
  std::vector<ServiceId> outdated_;
  Time next_route_change_ = kNever;
  Time ramps_end_;
  bool probes_late_ = false;
  std::shared_ptr<const SteeringTable> table_;

  // Of the event being handled.
  Time now_;
  Actions actions_;
};

}  // namespace gslb
