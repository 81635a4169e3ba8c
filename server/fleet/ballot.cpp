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
  CHECK(ballot.votes.size() == ballot.roster->size());
  Ballot& standing = ballots_[node];
  if (ballot.roster == standing.roster && ballot.votes == standing.votes) return;
  replace(standing, ballot);
  standing = std::move(ballot);
}

void BallotBox::withdraw(const std::string& node) {
  if (const auto taken = ballots_.extract(node)) replace(taken.mapped(), {});
}

// A roster is a few ascending runs, so the two are merged as if subjects lay on a circle: the next
// is the one that comes sooner after the last. Any other order costs more, and gives the same.
void BallotBox::replace(const Ballot& was, const Ballot& is) {
  const auto subjects_of = [](const Ballot& ballot) {
    return ballot.roster ? std::span(*ballot.roster) : std::span<const Subject>();
  };
  const std::span<const Subject> before = subjects_of(was);
  const std::span<const Subject> after = subjects_of(is);
  Subject last = 0;
  for (size_t i = 0, j = 0; i < before.size() || j < after.size();) {
    const bool both_go_on = i < before.size() && j < after.size();
    const bool leaves = both_go_on ? before[i] - last <= after[j] - last : i < before.size();
    const bool enters = both_go_on ? after[j] - last <= before[i] - last : j < after.size();
    last = leaves ? before[i] : after[j];
    const steering::Vote old_vote = leaves ? was.votes[i++] : steering::Vote::kAbstain;
    const steering::Vote new_vote = enters ? is.votes[j++] : steering::Vote::kAbstain;
    if (old_vote == new_vote) continue;
    count(last, old_vote, -1);
    count(last, new_vote, +1);
  }
}

void BallotBox::count(Subject subject, steering::Vote vote, int times) {
  if (vote == steering::Vote::kAbstain) return;
  steering::Tally& tally = tallies_[subject];
  tally.add(vote, times);
  changes_.push_back(subject);
  if (tally.total() == 0) tallies_.erase(subject);
}

}  // namespace gslb::fleet
