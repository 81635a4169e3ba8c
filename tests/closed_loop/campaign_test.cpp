#include "tools/campaign/campaign.h"

#include <gtest/gtest.h>

#include "tools/campaign/draw.h"

namespace gslb::ttl::closed_loop_tests {
namespace {

TEST(Campaign, ScoresHarmAndSavings) {
  const std::vector<Trial> trials{{.lost_with_feeds = 5, .lost_without = 60},
                                  {.lost_with_feeds = 20.5, .lost_without = 20},
                                  {.lost_with_feeds = 22, .lost_without = 20},
                                  {.lost_with_feeds = 22.5, .lost_without = 0}};
  const CampaignScore result = score(trials);
  EXPECT_EQ(result.better, 1U);
  EXPECT_EQ(result.worse, 2U);
  EXPECT_EQ(result.far_worse, 1U);
  EXPECT_DOUBLE_EQ(result.worst_harm, 22.5);
  EXPECT_DOUBLE_EQ(result.saved, 0.3);
}

TEST(Campaign, ASeedAlwaysGivesTheSameTrial) {
  const Trial first = run_trial(draw_topology(7));
  const Trial again = run_trial(draw_topology(7));
  EXPECT_EQ(first.title, again.title);
  EXPECT_EQ(first.lost_with_feeds, again.lost_with_feeds);
  EXPECT_NE(first.title, draw_topology(8).title);
}

TEST(Campaign, TopologiesThatLoseNothingAloneAreNotTippedOver) {
  const std::pair<uint64_t, const char*> cases[] = {
      {11'005'475, "a lump lands behind a feed that reads nothing"},
      {11'002'481, "a crowd meets the guests of a region that was below capacity"},
      {10'003'096, "a cascade has an idle standby beside it"}};
  for (const auto& [seed, why] : cases) EXPECT_LT(run_trial(draw_topology(seed)).harm(), 10) << why;
}

// So few topologies can show only a large change. They stay the same when the reported seeds move
// on.
TEST(Campaign, FeedbackIsSeldomWorseThanNoneAndSavesMuch) {
  std::vector<Trial> trials;
  std::string harmed;
  for (uint64_t seed = 3'000'000; trials.size() < 60; ++seed) {
    const Trial& trial = trials.emplace_back(run_trial(draw_topology(seed)));
    if (trial.harm() > 1) harmed += fmt::format("{}: {}\n", seed, trial.title);
  }
  const CampaignScore result = score(trials);
  EXPECT_LE(result.worse, 1U) << harmed;
  EXPECT_EQ(result.far_worse, 0U) << harmed;
  EXPECT_GE(result.saved, 0.25);
}

}  // namespace
}  // namespace gslb::ttl::closed_loop_tests
