#pragma once

#include <span>

#include "tools/latency_eval/world.h"

namespace gslb::latency_eval {

// How samples are gathered, once. Shares are from 0 to 1.
struct Trial {
  int views = 10;  // The chances that a /24 has to report, a minute apart.
  size_t subnets_a_block = 1;
  double share_sent = 1;
  size_t regions_a_view = SIZE_MAX;  // Drawn at random.
  double silent_blocks = 0;          // If there are any, only they are scored.
  double forged_views = 0;
  double hostile_subnets = 0;  // These two forge at every chance, and are not scored.
  double hostile_blocks = 0;
  bool is_best_region_dead = false;
  Database database = Database::kCountry;
  int seeds = 3;
};

// Regret is the round trip to the region chosen, less that to the best.
struct TrialResult {
  double mean_regret_ms = 0;
  double p95_regret_ms = 0;
  double share_over_20_ms = 0;
  // The /24s that differ from their block.
  double share_own_first_choice = 0;
  double share_own_ranking = 0;
};

// On the settled map, written and read back.
TrialResult run_trial(const Paths& paths, std::span<const RegionSet> sets, const Trial& trial);

struct Stability {
  double flips_a_day = 0;       // Of a /24's first choice.
  double minutes_to_leave = 0;  // For 90% of those who are hurt. Infinite if it takes over a day.
};

// Builds every 5 minutes, with steps between them: six hours to settle, and a day to count flips.
// Then the region that is best for most slows by 80 ms. It gives the mean over the sets.
Stability follow_builds(const Paths& paths, std::span<const RegionSet> sets, double views_a_day);

}  // namespace gslb::latency_eval
