#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/result.h"
#include "server/steering/vote.h"

namespace gslb::fleet {

inline constexpr size_t kLargestRoster = 100'000;

// What the nameservers of a fleet vote on. It is the same on every node and in every release.
using Subject = uint64_t;
using Tallies = std::unordered_map<Subject, steering::Tally>;

// What a node probes. Nodes with the same configuration have the same one.
using Roster = std::vector<Subject>;

// One node's votes, in the order of its roster.
struct Ballot {
  std::shared_ptr<const Roster> roster;
  std::vector<steering::Vote> votes;
};

// As runs: "120u3dw" is 120 up, 3 down and 1 wavering. An abstention is "a".
std::string write_votes(std::span<const steering::Vote> votes);
Result<std::vector<steering::Vote>> read_votes(std::string_view text);

// Adds up the ballots of other nodes, at a cost that goes with what changes.
class BallotBox {
 public:
  // It replaces the node's earlier one. It must have a vote for each subject of its roster.
  void cast(const std::string& node, Ballot ballot);
  void withdraw(const std::string& node);

  // The subjects whose tallies may have changed since the last call.
  std::vector<Subject> take_changes() { return std::exchange(changes_, {}); }
  [[nodiscard]] const Tallies& tallies() const { return tallies_; }
  [[nodiscard]] const std::map<std::string, Ballot>& ballots() const { return ballots_; }

 private:
  void replace(const Ballot& was, const Ballot& is);
  void count(Subject subject, steering::Vote vote, int times);

  std::map<std::string, Ballot> ballots_;
  Tallies tallies_;
  std::vector<Subject> changes_;
};

}  // namespace gslb::fleet
