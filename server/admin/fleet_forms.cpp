#include "server/admin/fleet_forms.h"

#include <map>
#include <set>

#include "server/admin/json_forms.h"
#include "server/admin/survey.h"

namespace gslb::admin {
namespace {

using nlohmann::json;

steering::Tally sum_of_votes(const fleet::NodeView& node) {
  steering::Tally tally;
  for (const steering::Vote vote : node.ballot.votes) tally.add(vote);
  return tally;
}

// The nodes that see a target up, and those that see it down.
struct Voters {
  std::vector<std::string_view> up;
  std::vector<std::string_view> down;
};

// For the targets that some node sees down.
std::map<steering::TargetId, Voters> doubts_in(const ServerView& view) {
  std::map<steering::TargetId, Voters> doubts;
  for (steering::TargetId id = 0; id < view.health.targets.size(); ++id) {
    if (view.health.targets[id].votes().down > 0) doubts[id];
  }
  if (doubts.empty()) return doubts;
  for (const fleet::NodeView& node : view.fleet->nodes) {
    const auto& [roster, votes] = node.ballot;
    std::set<steering::TargetId> counted;
    for (size_t i = 0; i < votes.size(); ++i) {
      const std::optional<steering::TargetId> target =
          view.fleet->subjects->target_of((*roster)[i]);
      if (!target || votes[i] == steering::Vote::kAbstain || !doubts.contains(*target)) continue;
      if (!counted.insert(*target).second) continue;
      Voters& voters = doubts[*target];
      (votes[i] == steering::Vote::kDown ? voters.down : voters.up).push_back(node.name);
    }
  }
  return doubts;
}

void write_doubts(JsonWriter& out, const ServerView& view) {
  const std::map<steering::TargetId, Voters> doubts = doubts_in(view);
  if (doubts.empty()) return;
  for (const model::Pool& pool : view.model->pools) {
    for (const steering::Member& member : view.health.members(pool)) {
      const auto doubt = doubts.find(member.target);
      if (doubt == doubts.end()) continue;
      const model::Endpoint& endpoint = pool.endpoints[member.endpoint];
      const std::optional<IpAddress> address = member.address(pool);
      const bool is_down =
          view.health.target(member).record.condition == steering::Condition::kDown;
      out.tree({{"service", null_unless(!pool.is_shared, pool.name)},
                {"pool", null_unless(pool.is_shared, pool.name)},
                {"region", view.model->regions[endpoint.region].name},
                {"endpoint", endpoint.name},
                {"address", null_if_empty(address ? address->to_string() : "")},
                {"probe", null_if_empty(probe_label(pool, member))},
                {"verdict", is_down ? "down" : "up"},
                {"up", doubt->second.up},
                {"down", doubt->second.down}});
    }
  }
}

double skew_seconds(const fleet::NodeView& node) {
  return to_seconds(std::chrono::round<std::chrono::milliseconds>(node.clock_skew.value_or(0s)));
}

json map_stamp_json(const fleet::NodeView& node) {
  if (!node.latency_map) return {};
  const std::string& digest = node.latency_map->digest;
  return {{"digest", null_if_empty(digest)},
          {"built_at", null_unless(!digest.empty(), format_rfc3339(node.latency_map->time()))},
          {"lags", node.map_lag.has_value()}};
}

json node_json(const fleet::NodeView& node) {
  const steering::Tally votes = sum_of_votes(node);
  return {{"name", node.name},
          {"state", to_string(node.state)},
          {"version", null_if_empty(node.release)},
          {"differs_in", node.differs_in},
          {"clock_skew_s", null_unless(node.clock_skew.has_value(), skew_seconds(node))},
          {"revision", null_unless(node.revision.has_value(), node.revision.value_or(0))},
          {"latency_map", map_stamp_json(node)},
          {"votes_up", votes.up},
          {"votes_down", votes.down}};
}

void write_nodes(MetricsWriter& out, const fleet::View& fleet) {
  auto& voting = out.gauge("gslbd_fleet_node_voting", "Whether the node's votes are counted here.");
  auto& votes = out.gauge("gslbd_fleet_node_votes", "Probed addresses, by the node's vote.");
  auto& differs = out.gauge("gslbd_fleet_node_config_differs",
                            "Whether the node's configuration differs from this one's.");
  auto& skew = out.gauge("gslbd_fleet_node_clock_skew_seconds",
                         "How far the node's clock is ahead of this one's.");
  auto& lags =
      out.gauge("gslbd_fleet_node_latency_map_lags",
                "Whether another node serves a newer latency map, which steers otherwise.");
  for (const fleet::NodeView& node : fleet.nodes) {
    const steering::Tally tally = sum_of_votes(node);
    voting.add({{"node", node.name}}, node.state == fleet::NodeState::kVoting);
    votes.add({{"node", node.name}, {"vote", "up"}}, tally.up);
    votes.add({{"node", node.name}, {"vote", "down"}}, tally.down);
    differs.add({{"node", node.name}}, !node.differs_in.empty());
    if (node.clock_skew) skew.add({{"node", node.name}}, skew_seconds(node));
    if (node.latency_map) lags.add({{"node", node.name}}, node.map_lag.has_value());
  }
}

}  // namespace

void write_fleet(JsonWriter& out, const ServerView& view) {
  if (!view.fleet) return out.null();
  const fleet::View& fleet = *view.fleet;
  json nodes = json::array();
  for (const fleet::NodeView& node : fleet.nodes) nodes.push_back(node_json(node));
  out.object([&] {
    out.key("node").text(fleet.node);
    out.key("alone").boolean(fleet.alone);
    out.key("etcd").text_or_null(fleet.etcd);
    out.key("heard_at").time(fleet.heard_at);
    out.key("warnings").tree(fleet.warnings());
    out.key("nodes").tree(nodes);
    out.key("votes").array([&] { write_doubts(out, view); });
  });
}

void write_fleet(MetricsWriter& out, const ServerView& view) {
  if (!view.fleet) return;
  const fleet::View& fleet = *view.fleet;
  out.gauge("gslbd_fleet_alone", "Whether this node is out of touch with etcd.").add(fleet.alone);
  out.counter("gslbd_fleet_sessions_total", "Times that it has joined, or changed member.")
      .add(fleet.sessions);
  out.counter("gslbd_fleet_writes_total", "Transactions that it has sent to etcd.")
      .add(fleet.writes);
  out.gauge("gslbd_fleet_revision", "The latest revision that it has heard of.")
      .add(fleet.revision);
  out.gauge("gslbd_fleet_objects_healthy",
            "Whether it can follow the fleet's objects, and keep them.")
      .add(fleet.follows_objects);
  size_t outvoted = 0;
  for (const model::Pool& pool : view.model->pools) {
    for (const steering::Member& member : view.health.members(pool)) {
      outvoted += view.health.target(member).outvoted();
    }
  }
  out.gauge("gslbd_fleet_outvoted", "Probed addresses on which the others overrule this node.")
      .add(outvoted);
  write_nodes(out, fleet);
}

}  // namespace gslb::admin
