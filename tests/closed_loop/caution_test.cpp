#include <gmock/gmock.h>

#include <algorithm>

#include "server/steering/restraint.h"
#include "tests/closed_loop/response.h"
#include "tests/closed_loop/topologies.h"
#include "tools/campaign/campaign.h"
#include "tools/ttl/simulation/simulation.h"

// Topologies in which shedding can do more harm than good.
namespace gslb::ttl::closed_loop_tests {
namespace {

bool has_said(const Outcome& outcome, geo::RegionId region, steering::Restraint restraint) {
  return std::ranges::any_of(outcome.notices, [&](const TimedNotice& said) {
    return said.notice.region == fmt::format("r{}", region) &&
           said.notice.message.ends_with(steering::advice_on(restraint));
  });
}

// Takes its load from the first region's other clients.
void add_lump(Scenario& scenario, double utilization, bool ecs) {
  Population lump = scenario.populations.front();
  lump.rate = utilization * scenario.sites.front().capacity;
  lump.caches = 1;
  lump.ecs = ecs;
  scenario.populations.front().rate -= lump.rate;
  scenario.populations.push_back(lump);
}

TEST(Lumps, ALargeResolverIsNotMovedBelowCapacity) {
  for (uint64_t seed = 1; seed <= 12; ++seed) {
    Scenario scenario = in_a_row(seed, {0.94, 0.58, 0.58});
    for (SiteSettings& site : scenario.sites) site.collapse.emplace();
    add_lump(scenario, 0.84, false);
    const Outcome outcome = simulate(scenario);

    EXPECT_LT(peak_elsewhere(outcome, 0), 0.7) << seed;
    EXPECT_NEAR(outcome.requests_lost, 0, 1e-3) << seed;
    EXPECT_TRUE(has_said(outcome, 0, steering::Restraint::kWholeResolvers)) << seed;
  }
}

TEST(Lumps, OneThatOverloadsANeighbourIsPutBackAndShedRound) {
  int found = 0;
  for (uint64_t seed = 1; seed <= 12; ++seed) {
    Scenario scenario = in_a_row(seed, {1.1, 0.55, 0.55});
    add_lump(scenario, 0.6, true);
    const Outcome outcome = simulate(scenario);

    found += has_said(outcome, 0, steering::Restraint::kLump) ? 1 : 0;
    for (geo::RegionId region = 0; region < 3; ++region) {
      EXPECT_LT(response_of(outcome, region).highest, 0.95) << seed << " r" << region;
    }
  }
  EXPECT_GE(found, 3);
}

TEST(Lumps, ManySmallResolversAreShedOnceThereIsLoss) {
  Scenario scenario = in_a_row(1, {1.5, 0.4, 0.4});
  for (Population& population : scenario.populations) population.ecs = false;
  const Outcome outcome = simulate(scenario);

  EXPECT_LT(response_of(outcome, 0).over_capacity, 6 * 30);
  EXPECT_LT(response_of(outcome, 0).highest, 1);
  EXPECT_LT(peak_elsewhere(outcome, 0), 1);
}

TEST(Reach, AStandbysRoomMovesNobody) {
  Scenario scenario = in_a_row(1, {0.9, 0.9, 0});
  scenario.plan.services[0].pool.edit().endpoints[2].weight = 0;
  const Outcome outcome = simulate(scenario);

  for (const geo::RegionId region : {0, 1}) {
    const Samples admit = between(outcome, outcome.regions[region].admit, 0s, 24h);
    EXPECT_EQ(std::ranges::min(admit), 1);
  }
  EXPECT_TRUE(has_said(outcome, 0, steering::Restraint::kNoRoom));
}

TEST(Reach, NorDoesADeadRegionThatHoldsAnUnprobedService) {
  Scenario scenario = in_a_row(1, {0.9, 0.9, 0});
  model::Service unprobed = scenario.plan.services[0];
  unprobed.name = "unprobed";
  unprobed.pool.edit().probes.clear();
  scenario.plan.services.push_back(unprobed);
  scenario.incidents.push_back({.kind = Incident::Kind::kRefuse, .region = 2, .service = 0});
  const Outcome outcome = simulate(scenario);

  for (const geo::RegionId region : {0, 1}) {
    EXPECT_LT(response_of(outcome, region).swing, 1e-9);
    EXPECT_EQ(outcome.regions[region].admit.back(), 1);
  }
}

TEST(Reach, NorDoesRoomBeyondAStrictRule) {
  Scenario scenario = in_a_row(1, {0.9, 0.9, 0.1});
  std::map<geo::Country, model::GeoRule> rules;
  for (const geo::RegionId home : {0, 1}) {
    const geo::Country country = *geo::parse_country(home == 0 ? "DE" : "FR");
    scenario.populations[home].country = country;
    rules[country] = {.regions = {home, static_cast<geo::RegionId>(1 - home)}, .strict = true};
  }
  scenario.plan.services[0].pool.edit().geo.countries = model::make_rules(std::move(rules));
  const Outcome outcome = simulate(scenario);

  for (const geo::RegionId region : {0, 1}) {
    EXPECT_NEAR(response_of(outcome, region).peak, 0.9, 1e-9);
    EXPECT_LT(response_of(outcome, region).swing, 1e-9);
  }
}

TEST(WrongFeeds, OneThatIsFarTooHighIsSetAside) {
  Scenario scenario = in_a_row(1, {1.3, 0.8, 0.2});
  scenario.sites[1].feed_scale = 100;
  const Outcome outcome = simulate(scenario);

  EXPECT_TRUE(has_said(outcome, 1, steering::Restraint::kDistrustedFeed));
  EXPECT_NEAR(response_of(outcome, 0).mean, kTarget, 0.03);
  EXPECT_NEAR(response_of(outcome, 1).mean, 0.8, 1e-6);
}

TEST(WrongFeeds, OneThatStaysNearZeroDoesNotDrawAllTheOverflow) {
  Scenario scenario = in_a_row(1, {1.3, 0.6, 0.3});
  scenario.sites[1].feed_scale = 0.01;
  const Outcome outcome = simulate(scenario);

  EXPECT_TRUE(has_said(outcome, 1, steering::Restraint::kUnmovedFeed));
  EXPECT_LT(peak_elsewhere(outcome, 0), 1);
  EXPECT_LT(response_of(outcome, 0).highest, 0.9);
}

TEST(WrongFeeds, ARegionThatIsTrulyIdleIsBelievedAndFilled) {
  const Outcome outcome = simulate(in_a_row(1, {1.3, 0}));

  EXPECT_FALSE(has_said(outcome, 1, steering::Restraint::kUnmovedFeed));
  EXPECT_NEAR(response_of(outcome, 0).mean, kTarget, 0.02);
}

TEST(RetryStorms, AreNotExported) {
  for (const double others : {0.4, 0.6, 0.75}) {
    for (uint64_t seed = 1; seed <= 2; ++seed) {
      Scenario scenario = in_a_row(seed, {0.6, others, others});
      for (SiteSettings& site : scenario.sites) site.queue = 10s;
      scenario.retries.attempts = 3;
      crowd(scenario, 0, 1.3, 3min);

      EXPECT_LT(run_trial(scenario).harm(), 1) << others << " " << seed;
    }
  }
}

// Without feeds the overload goes round the regions for as long as the crowd lasts.
TEST(Cascades, AreContainedWhereRegionsQueue) {
  for (const int attempts : {1, 3}) {
    Scenario scenario = in_a_row(1, {0.7, 0.7, 0.7, 0.7});
    for (SiteSettings& site : scenario.sites) site.queue = 10s;
    scenario.retries.attempts = attempts;
    crowd(scenario, 0, 1.9);
    const Trial trial = run_trial(scenario);

    EXPECT_GT(trial.lost_without, 40) << attempts;
    EXPECT_LT(trial.lost_with_feeds, 0.75 * trial.lost_without) << attempts;
  }
}

TEST(Extremes, ATinyRegionIsRelievedOfAllThatItMust) {
  Scenario scenario = in_a_row(1, {0.73, 0.3, 0.3});
  scenario.sites[0].capacity = scenario.plan.regions[0].capacity = 10;
  scenario.populations[0].caches = 10'000;
  const Outcome outcome = simulate(scenario);

  EXPECT_NEAR(response_of(outcome, 0).mean, kTarget, 0.1);
  EXPECT_LT(peak_elsewhere(outcome, 0), 0.9);
}

TEST(Extremes, ATtlOfAnHourDoesNotSwing) {
  Scenario scenario = in_a_row(1, {1.3, 0.4, 0.4}, 1h);
  scenario.duration = 8h;
  scenario.step = 10s;
  const Response response = response_of(simulate(scenario), 0);

  EXPECT_LE(response.undershoot, 0.05);
  EXPECT_LE(response.swing, 0.05);
  EXPECT_NEAR(response.mean, kTarget, 0.02);
}

TEST(Extremes, ASlowRiseInDemandIsFollowed) {
  Scenario scenario = in_a_row(1, {0.7, 0.3, 0.3});
  for (int step = 0; step < 60; ++step) {
    scenario.incidents.push_back(
        {.at = step * 10s, .kind = Incident::Kind::kCrowd, .factor = 1.01, .population = 0});
  }
  EXPECT_LT(response_of(simulate(scenario), 0).peak, 0.9);
}

}  // namespace
}  // namespace gslb::ttl::closed_loop_tests
