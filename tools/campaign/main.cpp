#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/command_line.h"
#include "base/program.h"
#include "tools/campaign/campaign.h"
#include "tools/campaign/draw.h"

namespace gslb::ttl {
namespace {

int run_campaign(uint64_t first_seed, size_t count) {
  std::vector<Trial> trials;
  for (uint64_t seed = first_seed; trials.size() < count; ++seed) {
    const Trial& trial = trials.emplace_back(run_trial(draw_topology(seed)));
    if (trial.harm() <= 1) continue;
    fmt::print("seed {}: {:.1f}% lost with feeds, {:.1f}% without: {}\n", seed,
               trial.lost_with_feeds, trial.lost_without, trial.title);
  }
  const CampaignScore result = score(trials);
  const auto verdict = [](bool met) { return met ? "met" : "MISSED"; };
  const bool seldom_worse = result.worse * 100 <= count;
  const bool saves_enough = result.saved >= 0.25;
  fmt::print("over a point better in {} of {}\n", result.better, count);
  fmt::print("over a point worse in {}; at most 1%: {}\n", result.worse, verdict(seldom_worse));
  fmt::print("20 points worse in {}, and {:.1f} at worst; never: {}\n", result.far_worse,
             result.worst_harm, verdict(result.far_worse == 0));
  fmt::print("saves {:.1f}% of what is lost without feeds; at least a quarter: {}\n",
             100 * result.saved, verdict(saves_enough));
  return seldom_worse && result.far_worse == 0 && saves_enough ? kExitOk : kExitFailed;
}

}  // namespace
}  // namespace gslb::ttl

int main(int argc, char** argv) {
  CLI::App app("Simulates topologies drawn at random, each with and without load feeds.",
               "gslb-campaign");
  uint64_t seed = gslb::ttl::kFirstReportedSeed;
  size_t count = 2000;
  app.add_option("--seed", seed, "Of the first topology; the rest follow on")
      ->capture_default_str();
  app.add_option("--count", count, "How many")
      ->check(CLI::Range(1, 1'000'000))
      ->capture_default_str();
  if (const auto status = gslb::parse_command_line(app, argc, argv)) return *status;
  return gslb::ttl::run_campaign(seed, count);
}
