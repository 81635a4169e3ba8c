#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "server/steering/drain.h"
#include "server/steering/health.h"
#include "server/steering/notice.h"
#include "server/steering/region_loads.h"

// What goes into the Engine, and what comes out.
namespace gslb::steering {

// Send one when next_deadline() comes.
struct Tick {};

struct ProbesFinished {
  std::vector<probes::ProbeResult> results;
};

// A report, or the reason why the feed gave none. Ignored unless the region has a feed.
struct FeedRead {
  std::string region;
  Result<probes::LoadReport> report;
};

struct DrainsChanged {
  std::vector<Drain> drains;  // All of them.
};

struct AnswersCounted {
  std::vector<uint64_t> answers;  // By ServiceId, since the last such event.
};

// Only what differs from the model before is touched.
struct ModelChanged {
  std::shared_ptr<const model::Model> model;
};

// What the other nameservers of a fleet see.
struct VotesChanged {
  std::vector<std::pair<TargetId, Tally>> tallies;  // Targets not named keep theirs.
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
                           ModelChanged, VotesChanged, ControllerShared, MovesLearnt>;

struct Actions {
  std::vector<probes::ProbeOrder> probes;  // Each must come back as a result.
  Notices notices;
  bool table_changed = false;
  // What a fleet should hear of.
  bool own_view_changed = false;            // A vote of this node, or which regions are live.
  std::optional<geo::RegionId> controlled;  // Its controller has acted on a report.
};

}  // namespace gslb::steering
