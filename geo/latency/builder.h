#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "geo/latency/map.h"
#include "geo/latency/report.h"
#include "geo/latency/sample_table.h"

namespace gslb::geo {

// Where the regions and the clients are.
struct Geography {
  // As the atlas of that spec has them. A spec without databases stands for the bundled one, which
  // is left unread until something is steered by place. It blocks.
  static Result<Geography> open(const AtlasSpec& spec);

  std::vector<Position> regions;  // By RegionId: those of the table, and perhaps more.
  std::function<std::optional<Place>(const IpAddress&)> locate;
};

struct BuildRules {
  int hold_builds = 4;       // So many in a row must want a change. From 1 to 255.
  double most_moved = 0.05;  // The share of traffic that a build may move, or else one subnet.
  // Entries of the previous map stay until the table has a quorum for just their clients. This is
  // for a builder that has a map, but not the samples that made it.
  bool keeps_unmeasured = false;
  // It only makes the next of the moves that are waiting: no hold begins, advances or ends.
  bool is_step = false;
};

// What a build leaves for the next, besides its map. Losing it only starts the holds again.
struct HoldState {
  struct Hold {
    std::vector<MapRegion> order;  // What has passed the hold, as an entry would give it.
    std::vector<uint8_t> waited;   // By place: how many builds in a row have wanted another there.

    bool operator==(const Hold&) const = default;
  };

  // The stored form, which begins with its version.
  [[nodiscard]] std::string to_bytes() const;
  static Result<HoldState> from_bytes(std::string_view bytes);

  bool operator==(const HoldState&) const = default;

  std::vector<std::string> regions;  // By MapRegion.
  std::map<MapClients, Hold> holds;  // Only of those for whom the map does not say it all.
};

struct MapBuild {
  std::shared_ptr<const LatencyMap> map;  // Never null.
  HoldState holds;
  LatencyReport report;
  bool has_waiting_moves = false;  // The limit kept some back: see BuildSchedule.
};

// The map to serve after `previous`, which may come from anywhere. If that is null nothing is
// held, but the limit on moves still applies. Not for the control loop: it can take seconds.
MapBuild build_next_map(const SampleTable& samples, const Geography& geography, Time now,
                        const LatencyMap* previous, const HoldState& holds, BuildRules rules = {});

// The map that no number of further builds from these samples would change.
MapBuild build_settled_map(const SampleTable& samples, const Geography& geography, Time now);

}  // namespace gslb::geo
