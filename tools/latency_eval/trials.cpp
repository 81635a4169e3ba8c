#include "tools/latency_eval/trials.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>

#include "geo/latency/build_schedule.h"

namespace gslb::latency_eval {
namespace {

constexpr double kNoticeableMs = 20;
constexpr auto kBuildInterval = 5min;

void keep_random_regions(View& view, size_t count, Random& random) {
  for (size_t left = view.size(); left > count;) {
    double& ms = view[random.below(view.size())];
    if (ms >= 0) --left;
    ms = -1;
  }
}

// Returns the subnets to score.
std::vector<size_t> gather(const World& world, const Trial& trial, geo::SampleTable& table,
                           Random& random) {
  std::vector<size_t> scored;
  bool is_silent = false;
  bool is_in_hostile_block = false;
  for (size_t subnet = 0; subnet < world.subnets(); ++subnet) {
    if (subnet % trial.subnets_a_block == 0) {
      is_silent = random.chance(trial.silent_blocks);
      is_in_hostile_block = random.chance(trial.hostile_blocks);
    }
    const bool is_hostile = is_in_hostile_block || random.chance(trial.hostile_subnets);
    if (trial.silent_blocks > 0 ? is_silent : !is_hostile) scored.push_back(subnet);
    const double access_ms = draw_access_ms(random);
    for (int minute = 0; minute < trial.views && !is_silent; ++minute) {
      if (!is_hostile && !random.chance(trial.share_sent)) continue;
      View view = is_hostile || random.chance(trial.forged_views)
                      ? world.forge_view(subnet)
                      : world.draw_view(subnet, access_ms, random);
      keep_random_regions(view, trial.regions_a_view, random);
      world.report(table, subnet, view, kStart + minute * 1min);
    }
  }
  return scored;
}

double regret_without_best(const World& world, size_t subnet) {
  const std::span<const geo::RegionId> ranking = world.ranking(subnet);
  std::vector<double> sorted = world.paths_of(subnet);
  std::ranges::sort(sorted);
  return world.paths_of(subnet)[ranking[ranking[0] == world.best_for(subnet) ? 1 : 0]] - sorted[1];
}

// One world, build after build.
class Timeline {
 public:
  Timeline(const Paths& paths, const RegionSet& set, double views_a_day)
      : world_(paths, set, 1, Database::kCountry),
        table_(world_.empty_table()),
        views_a_minute_(views_a_day / (24 * 60)) {
    for (size_t subnet = 0; subnet < world_.subnets(); ++subnet) {
      access_ms_.push_back(draw_access_ms(random_));
    }
    for (size_t view = 0; view < geo::Observations::kWindow; ++view) pass_a_minute(1);
    for (const Time end = now_ + 6h; now_ < end;) next_turn();
  }

  double count_flips_a_day() {
    size_t flips = 0;
    for (const Time end = now_ + 24h; now_ < end;) flips += next_turn();
    return static_cast<double>(flips) / static_cast<double>(world_.subnets());
  }

  double count_minutes_to_leave() {
    std::vector<size_t> users(table_.regions().size());
    for (size_t subnet = 0; subnet < world_.subnets(); ++subnet) ++users[world_.best_for(subnet)];
    world_.slow_down(std::ranges::max_element(users) - users.begin(), 80);
    const auto is_hurt = [this](size_t subnet) {
      return world_.regret(subnet, world_.ranking(subnet).front()) > kNoticeableMs;
    };
    std::vector<size_t> hurt(world_.subnets());
    std::iota(hurt.begin(), hurt.end(), 0);
    std::erase_if(hurt, std::not_fn(is_hurt));
    for (const Time began = now_; now_ < began + 24h;) {
      next_turn();
      if (10 * std::ranges::count_if(hurt, is_hurt) <= std::ssize(hurt)) {
        return static_cast<double>((now_ - began) / 1min);
      }
    }
    return std::numeric_limits<double>::infinity();
  }

 private:
  void pass_a_minute(double chance_of_view) {
    now_ += 1min;
    for (size_t subnet = 0; subnet < world_.subnets(); ++subnet) {
      if (!random_.chance(chance_of_view)) continue;
      world_.report(table_, subnet, world_.draw_view(subnet, access_ms_[subnet], random_), now_);
    }
  }

  // Returns how many first choices it changed.
  size_t next_turn() {
    using Turn = geo::BuildSchedule::Turn;
    for (const Time end = now_ + schedule_.period(); now_ < end;) pass_a_minute(views_a_minute_);
    const Turn turn = schedule_.next_turn(last_.has_waiting_moves);
    if (turn == Turn::kRest) return 0;
    std::vector<geo::RegionId> before(world_.subnets());
    for (size_t subnet = 0; subnet < before.size(); ++subnet)
      before[subnet] = world_.ranking(subnet)[0];
    last_ = geo::build_next_map(table_, world_.geography(), now_, last_.map.get(), last_.holds,
                                {.is_step = turn == Turn::kStep});
    world_.serve(last_.map);
    size_t flips = 0;
    for (size_t subnet = 0; subnet < before.size(); ++subnet) {
      flips += before[subnet] != world_.ranking(subnet)[0] ? 1 : 0;
    }
    return flips;
  }

  World world_;
  geo::SampleTable table_;
  double views_a_minute_;
  geo::BuildSchedule schedule_{kBuildInterval};
  Random random_{1};
  std::vector<double> access_ms_;
  Time now_ = kStart;
  geo::MapBuild last_;
};

}  // namespace

TrialResult run_trial(const Paths& paths, std::span<const RegionSet> sets, const Trial& trial) {
  TrialResult result;
  std::vector<double> regrets;
  for (size_t set = 0; set < sets.size(); ++set) {
    World world(paths, sets[set], trial.subnets_a_block, trial.database);
    for (int seed = 0; seed < trial.seeds; ++seed) {
      Random random(seed * sets.size() + set);
      geo::SampleTable table = world.empty_table();
      const std::vector<size_t> scored = gather(world, trial, table, random);
      const geo::MapBuild built = geo::build_settled_map(table, world.geography(), kStart + 1h);
      Diagnostics diagnostics;
      auto map = geo::parse_latency_map(geo::to_text(*built.map), "", table.regions(), diagnostics);
      CHECK(map == *built.map);
      world.serve(built.map);
      for (const size_t subnet : scored) {
        const std::span<const geo::RegionId> ranking = world.ranking(subnet);
        regrets.push_back(trial.is_best_region_dead ? regret_without_best(world, subnet)
                                                    : world.regret(subnet, ranking.front()));
        const std::vector<geo::RegionId> of_block = world.ranking_of_block(subnet);
        result.share_own_first_choice += ranking.front() != of_block.front() ? 1 : 0;
        result.share_own_ranking += std::ranges::equal(ranking, of_block) ? 0 : 1;
      }
    }
  }
  const auto count = static_cast<double>(regrets.size());
  std::ranges::sort(regrets);
  result.mean_regret_ms = std::accumulate(regrets.begin(), regrets.end(), 0.0) / count;
  result.p95_regret_ms = regrets[regrets.size() * 95 / 100];
  result.share_over_20_ms =
      static_cast<double>(regrets.end() - std::ranges::upper_bound(regrets, kNoticeableMs)) / count;
  result.share_own_first_choice /= count;
  result.share_own_ranking /= count;
  return result;
}

Stability follow_builds(const Paths& paths, std::span<const RegionSet> sets, double views_a_day) {
  Stability mean;
  for (const RegionSet& set : sets) {
    Timeline timeline(paths, set, views_a_day);
    mean.flips_a_day += timeline.count_flips_a_day() / static_cast<double>(sets.size());
    mean.minutes_to_leave += timeline.count_minutes_to_leave() / static_cast<double>(sets.size());
  }
  return mean;
}

}  // namespace gslb::latency_eval
