#include "server/fleet/peers.h"

#include <algorithm>
#include <set>

namespace gslb::fleet {
namespace {

constexpr Duration kGoneNodesShownFor = 1h;

Time upper_median(std::vector<Time> times, size_t count) {
  times.resize(count);
  std::ranges::sort(times);
  return times[count / 2];
}

}  // namespace

void Peers::list(std::span<const EtcdEntry> entries, Time trusted_from, Time now) {
  rosters_.clear();
  std::map<std::string, const EtcdEntry*> listed;
  for (const EtcdEntry& entry : entries) {
    if (const auto name = name_in(kNodeKeys, entry.key)) listed[*name] = &entry;
    if (const auto name = name_in(kRosterKeys, entry.key)) apply_roster(*name, entry);
  }
  for (const auto& [name, peer] : peers_) {
    if (!listed.contains(name)) apply_node(name, {}, NodeState::kGone, now);
  }
  for (const auto& [name, entry] : listed) {
    const bool counted = peers_[name].state == NodeState::kVoting;
    apply_node(name, *entry, counted ? NodeState::kVoting : NodeState::kUnconfirmed, now);
  }
  trusted_from_ = trusted_from;
  advance(now);
}

void Peers::apply(const EtcdEntry& entry, Time now) {
  if (const auto node = name_in(kNodeKeys, entry.key)) {
    apply_node(*node, entry, NodeState::kVoting, now);
  } else if (const auto roster = name_in(kRosterKeys, entry.key)) {
    apply_roster(*roster, entry);
    // A node that finds its roster deleted writes it again, and its votes stand meanwhile.
    for (const auto& [name, peer] : peers_) {
      if (entry.value && peer.record.roster == *roster) recount(name, peer);
    }
  }
}

void Peers::apply_roster(const std::string& name, const EtcdEntry& entry) {
  rosters_.erase(name);
  if (Result<Roster> roster = decode_roster(entry.value.value_or(""))) {
    rosters_[name] = std::make_shared<const Roster>(*std::move(roster));
  }
}

void Peers::apply_node(const std::string& name, const EtcdEntry& entry, NodeState state, Time now) {
  Peer& peer = peers_[name];
  if (!entry.value) {
    if (std::exchange(peer.state, NodeState::kGone) != NodeState::kGone) peer.gone_at = now;
  } else if (Result<NodeRecord> record = decode_node(*entry.value)) {
    peer = {*std::move(record), state};
  } else {
    peer = {.state = NodeState::kUnreadable};
  }
  recount(name, peer);
}

void Peers::recount(const std::string& name, const Peer& peer) {
  const auto roster = rosters_.find(peer.record.roster);
  if (peer.state == NodeState::kVoting && roster != rosters_.end() &&
      roster->second->size() == peer.record.votes.size()) {
    box_.cast(name, {roster->second, peer.record.votes});
  } else {
    box_.withdraw(name);
  }
}

void Peers::discard_votes() {
  trusted_from_ = kNever;
  for (auto& [name, peer] : peers_) {
    if (peer.state != NodeState::kGone) peer.state = NodeState::kUnknown;
    box_.withdraw(name);
  }
}

void Peers::advance(Time now) {
  std::erase_if(peers_, [&](const auto& named) {
    return named.second.state == NodeState::kGone &&
           now > named.second.gone_at + kGoneNodesShownFor;
  });
  if (now < trusted_from_) return;
  trusted_from_ = kNever;
  for (auto& [name, peer] : peers_) {
    if (peer.state != NodeState::kUnconfirmed) continue;
    peer.state = NodeState::kVoting;
    recount(name, peer);
  }
}

bool Peers::any_live() const {
  return std::ranges::any_of(
      peers_, [](const auto& named) { return named.second.state != NodeState::kGone; });
}

std::vector<std::string> Peers::unused_rosters() const {
  std::set<std::string> unused;
  for (const auto& [name, roster] : rosters_) unused.insert(name);
  for (const auto& [name, peer] : peers_) {
    if (peer.state == NodeState::kUnreadable) return {};
    if (peer.state != NodeState::kGone) unused.erase(peer.record.roster);
  }
  return {unused.begin(), unused.end()};
}

steering::MovesByRegion Peers::common_moves() const {
  std::map<std::string, std::pair<std::vector<Time>, std::vector<Time>>> seen;
  for (const auto& [name, ballot] : box_.ballots()) {
    for (const auto& [region, moves] : peers_.at(name).record.moves) {
      seen[region].first.push_back(moves.lost_at);
      seen[region].second.push_back(moves.back_at);
    }
  }
  steering::MovesByRegion common;
  const size_t voters = box_.ballots().size();
  for (const auto& [region, times] : seen) {
    common[region] = {upper_median(times.first, voters), upper_median(times.second, voters)};
  }
  return common;
}

steering::HoldVotes Peers::hold_votes(const Fingerprint& ours) const {
  steering::HoldVotes votes{.all_alike = true};
  for (const auto& [name, peer] : peers_) {
    const Fingerprint& theirs = peer.record.configuration;
    if (peer.state != NodeState::kGone) {
      votes.all_alike &=
          !theirs.empty() && std::ranges::count(differences(ours, theirs), "services") == 0;
    }
    if (!peer.record.holds) continue;
    if (peer.state != NodeState::kVoting) {
      ++votes.absent;
      continue;
    }
    ++votes.voting;
    for (const std::string& subject : *peer.record.holds) ++votes.holding[subject];
  }
  return votes;
}

std::vector<NodeView> Peers::view(const Fingerprint& ours) const {
  std::vector<NodeView> nodes;
  for (const auto& [name, peer] : peers_) {
    NodeView& node = nodes.emplace_back(NodeView{name, peer.state, peer.record.release});
    if (peer.state == NodeState::kGone || peer.state == NodeState::kUnknown) continue;
    node.differs_in = differences(ours, peer.record.configuration);
    node.revision = peer.record.revision;
    node.latency_map = peer.record.latency_map;
    if (box_.ballots().contains(name)) node.ballot = box_.ballots().at(name);
  }
  return nodes;
}

}  // namespace gslb::fleet
