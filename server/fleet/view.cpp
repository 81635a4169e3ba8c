#include "server/fleet/view.h"

#include <array>
#include <map>

#include "base/text.h"

namespace gslb::fleet {
namespace {

// More than a write to etcd can take, which passes for skew.
constexpr Duration kWorryingSkew = 5s;
constexpr Duration kWorryingMapLag = 1min;

}  // namespace

std::string_view to_string(NodeState state) {
  constexpr std::array<std::string_view, 5> kNames{"voting", "unconfirmed", "unreadable", "unknown",
                                                   "gone"};
  return kNames[static_cast<size_t>(state)];
}

void find_map_lags(std::vector<NodeView>& nodes, Time now) {
  MapStamp newest;
  for (const NodeView& node : nodes) {
    if (node.latency_map && node.latency_map->built > newest.built) newest = *node.latency_map;
  }
  for (NodeView& node : nodes) {
    if (!node.latency_map || node.latency_map->digest == newest.digest) continue;
    node.map_lag = std::max<Duration>(now - newest.time(), 0s);
  }
}

std::vector<std::string> View::warnings() const {
  std::vector<std::string> all = problems;
  std::map<std::string, std::vector<std::string>> nodes_by_news;
  std::vector<std::string> builders;
  for (const NodeView& other : nodes) {
    if (other.latency_map && other.latency_map->is_builder) builders.push_back(other.name);
    if (!other.differs_in.empty()) {
      nodes_by_news["the configuration differs in " + join(other.differs_in, ", ") + " on "]
          .push_back(other.name);
    }
    if (const Duration skew = other.clock_skew.value_or(0s); abs(skew) >= kWorryingSkew) {
      all.push_back(
          fmt::format("the clock of {} is {} {} this node's", other.name,
                      format_duration(std::chrono::round<std::chrono::seconds>(abs(skew))),
                      skew > 0s ? "ahead of" : "behind"));
    }
    if (other.state == NodeState::kGone)
      nodes_by_news["gone from the fleet: "].push_back(other.name);
    if (has_objects && other.state == NodeState::kVoting && !other.revision) {
      nodes_by_news["what is written through the API is not served by the older release on "]
          .push_back(other.name);
    }
    if (other.map_lag > kWorryingMapLag) {
      nodes_by_news["the latency map lags on "].push_back(other.name);
    }
    if (other.state == NodeState::kUnreadable) {
      nodes_by_news["this release cannot read the votes of "].push_back(other.name);
    }
  }
  for (const auto& [news, names] : nodes_by_news) all.push_back(news + join(names, ", "));
  if (builders.size() > 1) {
    all.push_back("a different latency map is built on each of " + join(builders, ", ") +
                  "; give them all the same latency.from");
  }
  return all;
}

}  // namespace gslb::fleet
