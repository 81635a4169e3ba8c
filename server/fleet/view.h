#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "server/fleet/subject_index.h"

namespace gslb::fleet {

enum class NodeState : uint8_t {
  kVoting,
  kUnconfirmed,  // It is in etcd, but its votes are not counted yet.
  kUnreadable,   // Its record is of another release, or damaged.
  kUnknown,      // This node is alone, and cannot tell.
  kGone,
};

std::string_view to_string(NodeState state);

// Which latency map a node serves, and whether it makes its own.
struct MapStamp {
  [[nodiscard]] Time time() const { return Time(std::chrono::seconds(built)); }
  bool operator==(const MapStamp&) const = default;

  std::string digest;  // Empty while it has none.
  int64_t built = 0;   // In Unix seconds.
  bool is_builder = false;
};

struct NodeView {
  std::string name;
  NodeState state = NodeState::kVoting;
  std::string release;
  std::vector<std::string> differs_in;  // Parts of the configuration, against this node's.
  Ballot ballot;                        // Empty unless it is voting.
  std::optional<Duration> clock_skew;   // How far its wall clock is ahead of this node's.
  std::optional<int64_t> revision;      // Of its objects; nothing for a release that has none.
  std::optional<MapStamp> latency_map;  // Nothing without a `latency` section.
  std::optional<Duration>
      map_lag;  // If a newer one steers otherwise, how long that has been there.
};

// Sets each `map_lag`. `now` is on the wall clock.
void find_map_lags(std::vector<NodeView>& nodes, Time now);

// The fleet as one node sees it. It is a copy, for any thread.
struct View {
  // All that needs an operator's attention: the problems, and the nodes that differ, are gone or
  // keep another time.
  [[nodiscard]] std::vector<std::string> warnings() const;

  std::string node;
  bool alone = true;
  std::optional<Time> heard_at;
  std::string etcd;                   // The member in use; empty if there is none.
  std::vector<std::string> problems;  // Of this node, as clauses.
  uint64_t sessions = 0;
  uint64_t writes = 0;
  int64_t revision = 0;  // The latest that this node has heard of.
  bool has_objects = false;
  bool follows_objects = true;  // If not, one of the problems says why.
  std::vector<NodeView> nodes;  // By name, this one among them.
  std::shared_ptr<const SubjectIndex> subjects;
};

}  // namespace gslb::fleet
