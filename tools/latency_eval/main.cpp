#include <algorithm>
#include <array>
#include <cstdio>

#include "base/program.h"
#include "tools/latency_eval/trials.h"

namespace gslb::latency_eval {
namespace {

// Builds are followed in the first three.
constexpr std::array<RegionSet, 9> kRegionSets{{
    {"aws",
     "virginia ohio oregon saopaulo dublin paris stockholm mumbai singapore tokyo seoul sydney"},
    {"gcp",
     "virginia iowa losangeles saopaulo london frankfurt finland mumbai singapore hongkong tokyo "
     "sydney"},
    {"mix", "newyork sanjose frankfurt singapore saopaulo sydney"},
    {"aws", "virginia dublin singapore"},
    {"aws", "virginia oregon dublin mumbai tokyo saopaulo"},
    {"gcp", "iowa belgium taiwan"},
    {"gcp", "virginia oregon frankfurt singapore tokyo saopaulo"},
    {"mix", "newyork frankfurt bangalore"},
    {"mix",
     "newyork miami dallas sanjose saopaulo frankfurt madrid istanbul bangalore singapore tokyo "
     "sydney"},
}};

class Evaluation {
 public:
  explicit Evaluation(const Paths& paths) : paths_(paths) {}

  void measure_regret() {
    constexpr double kTenABlock = 10.0 / 16 / 4;
    regret("no samples", {.views = 0, .seeds = 1}, {});
    regret("no samples, city database", {.views = 0, .database = Database::kCity, .seeds = 1}, {});
    regret("3 views a /24", {.views = 3}, 1.0);
    const TrialResult ten = regret("10 views a /24", {}, 0.3);
    judge("  % over 20 ms", 100 * ten.share_over_20_ms, 0.3);
    regret("10 views a block of 16 /24s",
           {.views = 4, .subnets_a_block = 16, .share_sent = kTenABlock, .seeds = 1}, 0.5);
    regret("15 views of 3 random regions", {.views = 15, .regions_a_view = 3}, 1.1);
    regret("the 20% that never report", {.silent_blocks = 0.2, .seeds = 20}, 4.8);
    regret("the same, city database",
           {.silent_blocks = 0.2, .database = Database::kCity, .seeds = 20}, 2.6);
    regret("10 views, 5% forged", {.forged_views = 0.05}, 0.5);
    regret("10 views a block, 5% of /24s hostile",
           {.views = 4,
            .subnets_a_block = 16,
            .share_sent = kTenABlock,
            .hostile_subnets = 0.05,
            .seeds = 1},
           1.5);
    regret("never report, 5% of blocks hostile",
           {.silent_blocks = 0.2, .hostile_blocks = 0.05, .seeds = 20}, 5.0);
    const TrialResult dense =
        regret("10 views, the best region dead",
               {.subnets_a_block = 16, .is_best_region_dead = true, .seeds = 1}, 0.5);
    judge("% of /24s split from their block: first choice", 100 * dense.share_own_first_choice,
          1.0);
    judge("% of /24s split from their block: ranking", 100 * dense.share_own_ranking, 8.0);
  }

  void measure_stability(int views_a_day, double most_flips, double most_minutes) {
    const Stability found = follow_builds(paths_, std::span(kRegionSets).first(3), views_a_day);
    const auto label = [&](const char* what) {
      return fmt::format("{} views a day: {}", views_a_day, what);
    };
    judge(label("flips a /24 a day"), found.flips_a_day, most_flips);
    judge(label("minutes to leave"), found.minutes_to_leave, most_minutes);
  }

  [[nodiscard]] bool has_met_targets() const { return has_met_targets_; }

 private:
  TrialResult regret(std::string_view label, const Trial& trial, std::optional<double> most) {
    const TrialResult result = run_trial(paths_, kRegionSets, trial);
    judge(fmt::format("mean regret, ms: {}", label), result.mean_regret_ms, most,
          fmt::format("p95 {:.0f} ms, {:.1f}% over 20 ms", result.p95_regret_ms,
                      100 * result.share_over_20_ms));
    return result;
  }

  void judge(std::string_view label, double value, std::optional<double> most,
             std::string_view more = "") {
    const bool is_met = !most || value <= *most;
    has_met_targets_ = has_met_targets_ && is_met;
    fmt::print("{:54} {:7.2f}  {:16} {}\n", label, value,
               most ? fmt::format("{} {:g}", is_met ? "within" : "MISSES", *most) : "", more);
    std::fflush(stdout);
  }

  const Paths& paths_;
  bool has_met_targets_ = true;
};

Result<Paths> read_paths_of_all_sets(const std::string& folder) {
  auto paths = Paths::read(folder);
  if (!paths) return paths;
  for (const RegionSet& set : kRegionSets) {
    for (const std::string& name : set.names()) {
      if (std::ranges::count(paths->sites, name, &Site::name) > 0) continue;
      return failure("{}/regions.csv has no region {}", folder, name);
    }
  }
  return paths;
}

}  // namespace
}  // namespace gslb::latency_eval

int main(int argc, char** argv) {
  const std::string_view part = argc == 3 ? argv[2] : "";
  const bool is_known = part == "regret" || part == "stability";
  if ((argc != 2 && !is_known) || argv[1][0] == '-') {
    fmt::print(
        "Usage: gslb-latency-eval FOLDER [regret|stability]\n"
        "Holds the latency estimator to its targets, on the measured paths in the folder.\n");
    return gslb::kExitUsage;
  }
  const auto paths = gslb::latency_eval::read_paths_of_all_sets(argv[1]);
  if (!paths) {
    fmt::print(stderr, "{}\n", paths.error().message);
    return gslb::kExitFailed;
  }
  gslb::latency_eval::Evaluation evaluation(*paths);
  if (part != "stability") evaluation.measure_regret();
  if (part != "regret") {
    evaluation.measure_stability(1440, 0.15, 35);
    evaluation.measure_stability(100, 0.3, 210);
  }
  return evaluation.has_met_targets() ? gslb::kExitOk : gslb::kExitFailed;
}
