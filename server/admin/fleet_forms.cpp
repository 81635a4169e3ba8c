#include "server/admin/fleet_forms.h"

#include <algorithm>

#include "server/admin/json_forms.h"

namespace gslb {
namespace {

using nlohmann::json;

Tally sum_of_votes(const NodeView& node) {
  Tally tally;
  for (const Vote vote : node.ballot.votes) tally.add(vote);
  return tally;
}

// An address that this node probes, and that some node sees down.
struct Doubt {
  ServiceId service;
  const CheckView* check;
  std::vector<std::string_view> up;  // Names of nodes.
  std::vector<std::string_view> down;
};

std::vector<Doubt> doubts_in(const ServerView& view) {
  std::vector<Doubt> doubts;
  std::unordered_map<Subject, size_t> positions;
  for (ServiceId id = 0; id < view.checks.size(); ++id) {
    for (const CheckView& check : view.checks[id]) {
      if (check.votes.down == 0) continue;
      positions[check.member.subject] = doubts.size();
      doubts.push_back({id, &check});
    }
  }
  if (doubts.empty()) return doubts;
  for (const NodeView& node : view.fleet->nodes) {
    const auto& [roster, votes] = node.ballot;
    for (size_t i = 0; i < votes.size(); ++i) {
      const auto position = positions.find((*roster)[i]);
      if (position == positions.end() || votes[i] == Vote::kAbstain) continue;
      Doubt& doubt = doubts[position->second];
      (votes[i] == Vote::kDown ? doubt.down : doubt.up).push_back(node.name);
    }
  }
  return doubts;
}

json doubt_json(const Doubt& doubt, const Plan& plan) {
  const Member& member = doubt.check->member;
  const Service& service = plan.services[doubt.service];
  const Endpoint& endpoint = service.endpoints[member.endpoint];
  return {{"service", service.name},
          {"region", plan.regions[endpoint.region].name},
          {"endpoint", endpoint.name},
          {"address", null_if_empty(member.address ? member.address->to_string() : "")},
          {"verdict", doubt.check->condition == Condition::kDown ? "down" : "up"},
          {"up", doubt.up},
          {"down", doubt.down}};
}

double skew_seconds(const NodeView& node) {
  return to_seconds(std::chrono::round<std::chrono::milliseconds>(node.clock_skew.value_or(0s)));
}

json node_json(const NodeView& node) {
  const Tally votes = sum_of_votes(node);
  return {{"name", node.name},
          {"state", to_string(node.state)},
          {"version", null_if_empty(node.release)},
          {"differs_in", node.differs_in},
          {"clock_skew_s", null_unless(node.clock_skew.has_value(), skew_seconds(node))},
          {"votes_up", votes.up},
          {"votes_down", votes.down}};
}

void write_nodes(MetricsWriter& out, const FleetView& fleet) {
  auto& voting = out.gauge("gslbd_fleet_node_voting", "Whether the node's votes are counted here.");
  auto& votes = out.gauge("gslbd_fleet_node_votes", "Probed addresses, by the node's vote.");
  auto& differs = out.gauge("gslbd_fleet_node_config_differs",
                            "Whether the node's configuration differs from this one's.");
  auto& skew = out.gauge("gslbd_fleet_node_clock_skew_seconds",
                         "How far the node's clock is ahead of this one's.");
  for (const NodeView& node : fleet.nodes) {
    const Tally tally = sum_of_votes(node);
    voting.add({{"node", node.name}}, node.state == NodeState::kVoting);
    votes.add({{"node", node.name}, {"vote", "up"}}, tally.up);
    votes.add({{"node", node.name}, {"vote", "down"}}, tally.down);
    differs.add({{"node", node.name}}, !node.differs_in.empty());
    if (node.clock_skew) skew.add({{"node", node.name}}, skew_seconds(node));
  }
}

}  // namespace

json fleet_json(const ServerView& view) {
  if (!view.fleet) return nullptr;
  const FleetView& fleet = *view.fleet;
  json nodes = json::array();
  for (const NodeView& node : fleet.nodes) nodes.push_back(node_json(node));
  json votes = json::array();
  for (const Doubt& doubt : doubts_in(view)) votes.push_back(doubt_json(doubt, view.plan()));
  return {{"node", fleet.node},
          {"alone", fleet.alone},
          {"etcd", null_if_empty(fleet.etcd)},
          {"heard_at", time_json(fleet.heard_at)},
          {"warnings", fleet.warnings()},
          {"nodes", std::move(nodes)},
          {"votes", std::move(votes)}};
}

void write_fleet(MetricsWriter& out, const ServerView& view) {
  if (!view.fleet) return;
  const FleetView& fleet = *view.fleet;
  out.gauge("gslbd_fleet_alone", "Whether this node is out of touch with etcd.").add(fleet.alone);
  out.counter("gslbd_fleet_sessions_total", "Times that it has joined, or changed member.")
      .add(fleet.sessions);
  out.counter("gslbd_fleet_writes_total", "Transactions that it has sent to etcd.")
      .add(fleet.writes);
  size_t outvoted = 0;
  for (const std::vector<CheckView>& checks : view.checks) {
    outvoted += std::ranges::count_if(checks, &CheckView::outvoted);
  }
  out.gauge("gslbd_fleet_outvoted", "Probed addresses on which the others overrule this node.")
      .add(outvoted);
  write_nodes(out, fleet);
}

}  // namespace gslb
