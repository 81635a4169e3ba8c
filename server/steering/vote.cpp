#include "server/steering/vote.h"

#include <cmath>

#include "base/hash.h"

namespace gslb {

Subject subject_of(std::string_view service, std::string_view region, std::string_view address) {
  return mix(mix(stable_hash(service) + stable_hash(region) * 3) ^ stable_hash(address));
}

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

}  // namespace gslb
