#include "server/steering/vote.h"

#include <fmt/format.h>

#include <cmath>

namespace gslb::steering {

void Tally::add(Vote vote, int times) {
  if (vote == Vote::kUp || vote == Vote::kWavering) up += times;
  if (vote == Vote::kWavering) wavering += times;
  if (vote == Vote::kDown) down += times;
}

Condition verdict(Condition own, const Tally& votes, double down_share) {
  constexpr double kRoundingError = 1e-9;
  const double margin = votes.down - down_share * votes.total();
  if (std::abs(margin) < kRoundingError) return own;
  return margin > 0 ? Condition::kDown : Condition::kUp;
}

std::string describe_majority(Condition verdict, const Tally& votes) {
  return fmt::format("{} of {} nodes say so", verdict == Condition::kDown ? votes.down : votes.up,
                     votes.total());
}

std::string describe_outvoting(std::string_view cause, Condition verdict, const Tally& votes) {
  const std::string majority = describe_majority(verdict, votes);
  if (verdict == Condition::kDown)
    return "passes its probes from this node, but is down: " + majority;
  return fmt::format("fails its probes from this node{}, but stays up: {}",
                     cause.empty() ? "" : fmt::format(" ({})", cause), majority);
}

}  // namespace gslb::steering
