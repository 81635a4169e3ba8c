#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "server/steering/endpoint_health.h"

namespace gslb {

inline constexpr size_t kLargestRoster = 100'000;

// What a node probes. Nodes with the same configuration have the same one.
using Roster = std::vector<Subject>;

// One node's votes, in the order of its roster.
struct Ballot {
  std::shared_ptr<const Roster> roster;
  std::vector<Vote> votes;
};

// Region by region, so that the votes on a region that has failed form one run.
std::vector<Member> members_in_roster_order(const Plan& plan, const EndpointHealth& health);

// As runs: "120u3dw" is 120 up, 3 down and 1 wavering. An abstention is "a".
std::string write_votes(std::span<const Vote> votes);
Result<std::vector<Vote>> read_votes(std::string_view text);

// Adds up the ballots of other nodes, at a cost that goes with what changes.
class BallotBox {
 public:
  // It replaces the node's earlier one. It must have a vote for each subject of its roster.
  void cast(const std::string& node, Ballot ballot);
  void withdraw(const std::string& node);

  // The tallies that may have changed since the last call.
  Tallies take_changes() { return std::exchange(changes_, {}); }
  [[nodiscard]] const std::map<std::string, Ballot>& ballots() const { return ballots_; }

 private:
  void count(Subject subject, Vote vote, int times);

  std::map<std::string, Ballot> ballots_;
  Tallies tallies_;
  Tallies changes_;
};

}  // namespace gslb
