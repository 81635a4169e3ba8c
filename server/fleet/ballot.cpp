#include "server/fleet/ballot.h"

#include <algorithm>

#include "base/text.h"

namespace gslb::fleet {
namespace {

constexpr std::string_view kVoteLetters = "auwd";  // By Vote.

}  // namespace

std::string write_votes(std::span<const steering::Vote> votes) {
  std::string text;
  for (auto run = votes.begin(); run != votes.end();) {
    const auto end =
        std::find_if(run, votes.end(), [&](steering::Vote vote) { return vote != *run; });
    if (end - run > 1) text += std::to_string(end - run);
    text += kVoteLetters[static_cast<size_t>(*run)];
    run = end;
  }
  return text;
}

Result<std::vector<steering::Vote>> read_votes(std::string_view text) {
  std::vector<steering::Vote> votes;
  while (!text.empty()) {
    const size_t digits = text.find_first_of(kVoteLetters);
    const auto length = digits == 0 ? 1 : parse_unsigned(text.substr(0, digits));
    if (digits == text.npos || !length || *length > kLargestRoster - votes.size()) {
      return failure("its votes are malformed");
    }
    votes.insert(votes.end(), *length,
                 static_cast<steering::Vote>(kVoteLetters.find(text[digits])));
    text.remove_prefix(digits + 1);
  }
  return votes;
}

void BallotBox::cast(const std::string& node, Ballot ballot) {
  const Roster& roster = *ballot.roster;
  CHECK(ballot.votes.size() == roster.size());
  if (ballots_.contains(node) && ballots_[node].roster != ballot.roster) withdraw(node);

  Ballot& standing = ballots_[node];
  standing.votes.resize(roster.size(), steering::Vote::kAbstain);
  for (size_t i = 0; i < roster.size(); ++i) {
    if (ballot.votes[i] == standing.votes[i]) continue;
    count(roster[i], standing.votes[i], -1);
    count(roster[i], ballot.votes[i], +1);
  }
  standing = std::move(ballot);
}

void BallotBox::withdraw(const std::string& node) {
  const auto taken = ballots_.extract(node);
  if (!taken) return;
  const auto& [roster, votes] = taken.mapped();
  for (size_t i = 0; i < votes.size(); ++i) count((*roster)[i], votes[i], -1);
}

void BallotBox::count(Subject subject, steering::Vote vote, int times) {
  if (vote == steering::Vote::kAbstain) return;
  steering::Tally& tally = tallies_[subject];
  tally.add(vote, times);
  changes_.push_back(subject);
  if (tally.total() == 0) tallies_.erase(subject);
}

}  // namespace gslb::fleet
