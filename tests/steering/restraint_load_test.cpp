#include <gmock/gmock.h>

#include "server/fleet/keys.h"
#include "tests/steering/fleet_rig.h"

namespace gslb::test::steering_tests {
namespace {

// Of the first resolvers in Mumbai that send no client subnet.
double resolvers_at_home(const Rig& rig) {
  constexpr uint64_t kResolvers = 500;
  double at_home = 0;
  for (uint64_t index = 0; index < kResolvers; ++index) {
    const uint64_t bits = net(kMumbai).address.high() + (index << 40);
    if (rig.name_of(rig.decide({IpAddress::from_bits(Family::kIpv4, bits)})) == "india") ++at_home;
  }
  return at_home / kResolvers;
}

TEST(WholeResolvers, MoveOnlyOverCapacityAndAfterSubnets) {
  Rig rig(with_feeds(four_regions()));
  rig.keep_reporting({0.94, 0.3, 0.3, 0.3}, 5min);
  EXPECT_LT(rig.shares(kMumbai)["india"], 0.9);
  EXPECT_GT(rig.shares(kMumbai)["india"], 0.7) << "cuts that bring no relief stop";
  EXPECT_EQ(rig.restraint(kIndia), steering::Restraint::kWholeResolvers);
  EXPECT_EQ(resolvers_at_home(rig), 1);

  rig.keep_reporting({1.5, 0.3, 0.3, 0.3}, 20s);
  EXPECT_EQ(resolvers_at_home(rig), 1);
  rig.keep_reporting({1.5, 0.3, 0.3, 0.3}, 3min);
  EXPECT_LT(resolvers_at_home(rig), 0.8);

  rig.keep_reporting({0.4, 0.3, 0.3, 0.3}, 10min);
  EXPECT_EQ(resolvers_at_home(rig), 1);
  EXPECT_EQ(rig.admit(kIndia), 1);
  EXPECT_EQ(rig.restraint(kIndia), steering::Restraint::kNone);
}

TEST(WholeResolvers, StayJustOverCapacityUnlessALargeOneWouldFitNextDoor) {
  Rig tight(with_feeds(four_regions()));
  tight.keep_reporting({1.1, 0.7, 0.3, 0.3}, 5min);
  EXPECT_EQ(resolvers_at_home(tight), 1);
  EXPECT_EQ(tight.restraint(kIndia), steering::Restraint::kWholeResolvers);

  Rig roomy(with_feeds(four_regions()));
  roomy.keep_reporting({1.1, 0.4, 0.3, 0.3}, 5min);
  EXPECT_LT(resolvers_at_home(roomy), 0.95);
}

TEST(Guests, PassAFullRegionByUnderEveryPolicy) {
  for (const model::Policy policy :
       {model::Policy::kNearest, model::Policy::kFailover, model::Policy::kWeighted}) {
    model::Plan plan = with_feeds(four_regions());
    plan.services[0].pool.edit().policy = policy;
    Rig rig(plan);
    rig.keep_reporting({0.5, 0.8, 0.2, 0.2}, 10s);
    auto before = rig.shares(kMumbai);
    rig.keep_reporting({1.1, 0.8, 0.2, 0.2}, 15s);
    auto after = rig.shares(kMumbai);
    EXPECT_LT(after["india"], 0.85 * before["india"]) << to_string(policy);
    EXPECT_EQ(after["europe"], before["europe"]) << to_string(policy);
  }
}

TEST(Guests, StayAtHomeWhenNoRegionHasRoom) {
  Rig rig(with_feeds(four_regions()));
  rig.keep_reporting({1.5, 0.3, 0.3, 0.3}, 10s);
  rig.keep_reporting({1.5, 1.5, 1.5, 1.5}, 20s);
  ASSERT_LT(rig.admit(kIndia), 0.98);
  EXPECT_EQ(rig.shares(kMumbai)["india"], 1);
  EXPECT_EQ(rig.shares(kBerlin)["europe"], 1);
}

TEST(NarrowScopes, LastWhileAnotherNameserverMayBeShedding) {
  Rig rig(with_feeds(four_regions()));
  rig.keep_reporting({0.78, 0.3, 0.3, 0.3}, 10s);
  EXPECT_EQ(rig.ask(kMumbai).scope, 13);
  rig.keep_reporting({0.85, 0.3, 0.3, 0.3}, 5s);
  rig.keep_reporting({0.75, 0.3, 0.3, 0.3}, 20min);
  EXPECT_EQ(rig.admit(kIndia), 1);
  EXPECT_EQ(rig.ask(kMumbai).scope, 24);
  rig.keep_reporting({0.5, 0.3, 0.3, 0.3}, 11min);
  EXPECT_EQ(rig.ask(kMumbai).scope, 13);
  rig.pass(15s);
  EXPECT_EQ(rig.ask(kMumbai).scope, 24) << "its feed is stale";
}

TEST(DistrustedFeed, MovesNobodyAndIsBelievedOnceMended) {
  Rig rig(with_feeds(four_regions()));
  rig.keep_reporting({80, 0.3, 0.3, 0.3}, 1min);
  rig.keep_reporting({9, 0.3, 0.3, 0.3}, 1min);
  EXPECT_EQ(rig.admit(kIndia), 1);
  EXPECT_EQ(rig.restraint(kIndia), steering::Restraint::kDistrustedFeed);
  EXPECT_THAT(rig.said(steering::Notice::Kind::kFeedFault), testing::SizeIs(1));
  rig.keep_reporting({1.2, 0.3, 0.3, 0.3}, 10s);
  EXPECT_LT(rig.admit(kIndia), 1);
  EXPECT_THAT(rig.said(steering::Notice::Kind::kFeedRestored), testing::SizeIs(1));
}

TEST(DistrustedFeed, IsNotOneThatShowsTheLoadOfLargerRegionsThatAreOut) {
  model::Plan plan = with_feeds(four_regions());
  plan.regions[kEurope].capacity = 20;
  Rig rig(plan);
  rig.kill(kEurope);
  rig.keep_reporting({15, -1, 0.3, 0.3}, 10s);
  EXPECT_NE(rig.restraint(kIndia), steering::Restraint::kDistrustedFeed);
}

TEST(SlowStart, IsSkippedWhileAnotherRegionIsOverCapacity) {
  Rig rig(with_feeds(four_regions()));
  rig.kill(kIndia);
  rig.revive(kIndia);
  rig.keep_reporting({0.1, 0.9, 0.7, 0.7}, 5s);
  EXPECT_LT(rig.shares(kMumbai)["india"], 0.3);
  rig.keep_reporting({0.1, 1.3, 0.7, 0.7}, 5s);
  EXPECT_EQ(rig.shares(kMumbai)["india"], 1);
}

TEST(Spreading, SparesARegionThatIsNearlyFull) {
  Rig rig(with_feeds(four_regions()));
  rig.keep_reporting({0.5, 0.4, 0.4, 0.96}, 10s);
  rig.kill(kIndia);
  EXPECT_NEAR(rig.shares(kMumbai)["west"], 0.05, 0.02);
}

TEST(Spreading, LeavesToTheNextNearestWhatAFillingRegionCannotTake) {
  Rig rig(with_feeds(four_regions()));
  rig.keep_reporting({0.3, 0.3, 0.3, 0.3}, 10s);
  rig.kill(kIndia);
  const double at_first = rig.shares(kMumbai)["west"];
  EXPECT_NEAR(at_first, 0.33, 0.04);

  rig.keep_reporting({0, 0.45, 1.025, 1.12}, 5s);
  auto shares = rig.shares(kMumbai);
  EXPECT_EQ(shares["west"], 0);
  EXPECT_NEAR(shares["east"], at_first / 2, 0.05);
}

TEST(Spreading, IsGivenUpBesideAFeedThatIsDistrusted) {
  Rig rig(with_feeds(four_regions()));
  rig.keep_reporting({0.5, 0.4, 0.4, 80}, 10s);
  rig.kill(kIndia);
  EXPECT_EQ(rig.shares(kMumbai)["europe"], 1);
}

TEST(Spreading, IsGivenUpForARegionWhoseOwnFeedWasDistrusted) {
  Rig rig(with_feeds(four_regions()));
  rig.keep_reporting({50, 0.3, 0.3, 0.3}, 10s);
  rig.kill(kIndia);
  EXPECT_EQ(rig.shares(kMumbai)["europe"], 1);
}

TEST(Guests, FillNobodyPastItsTargetUntilRequestsAreLost) {
  for (const double load : {0.98, 1.1}) {
    Rig rig(with_feeds(four_regions()));
    rig.keep_reporting({load, 0.83, 0.83, 0.83}, 2min);
    EXPECT_EQ(rig.shares(kMumbai)["india"] == 1, load < 1) << load;
  }
}

TEST(Spreading, IsGivenUpBesideAFeedThatIsSilent) {
  Rig rig(with_feeds(four_regions()));
  rig.keep_reporting({0.5, 0.4, 0.4, 0.4}, 10s);
  rig.keep_reporting({0.5, 0.4, 0.4, -1}, 20s);
  rig.kill(kIndia);
  EXPECT_EQ(rig.shares(kMumbai)["europe"], 1);
}

TEST(Spreading, IsGivenUpBesideAFeedThatIsATtlLate) {
  Rig rig(with_feeds(four_regions()));
  rig.send(steering::FeedRead{"west", probes::LoadReport{0.4, "utilization", rig.now() - 30s}});
  rig.kill(kIndia);
  EXPECT_EQ(rig.shares(kMumbai)["europe"], 1);
}

TEST(Spreading, IsGivenUpWhenTheSurvivorsCouldNotTakeItAll) {
  Rig rig(with_feeds(four_regions()));
  rig.keep_reporting({0.8, 0.8, 0.8, 0.8}, 10s);
  rig.kill(kIndia);
  EXPECT_EQ(rig.shares(kMumbai)["europe"], 1);
}

// A region that stays hot however much it sheds seems to have ever more demand, of which the others
// can take ever less. So the share that leaves falls for a while, with or without a restart.
TEST(Guests, ArePlacedAfterARestartAsTheyWereBefore) {
  const model::Plan plan = with_feeds(four_regions());
  Rig before(plan, {"127.1.2.1", "127.1.3.1", "fd00:2::1", "fd00:3::1"});
  for (int report = 0; report < 12; ++report) {
    before.pass(5s);
    before.report(kEurope, 0.3);
    before.report(kIndia, 3);
    steering::EngineMemory memory = before.memory();
    for (auto& [name, load] : memory.loads) {
      load = fleet::decode_controller(name, fleet::encode_controller(name, {"ns1", load}))->load;
    }
    const Rig after(plan, {"127.1.2.1", "127.1.3.1", "fd00:2::1", "fd00:3::1"}, 1, memory);
    EXPECT_NEAR(after.shares(kMumbai)["india"], before.shares(kMumbai)["india"], 0.01) << report;
  }
}

TEST(FleetBalance, EveryNodePlacesGuestsAndResolversAlike) {
  FleetRig fleet(with_feeds(four_regions()));
  const std::array utilizations{1.5, 0.7, 0.6, 0.6};
  for (int round = 0; round < 24; ++round) {
    for (const size_t node : {0, 1, 2}) {
      for (const geo::RegionId region : {kIndia, kEurope, kEast, kWest}) {
        fleet[node].report(region, utilizations[region] + 0.01 * static_cast<double>(node));
      }
      fleet.pass(1660ms);
    }
  }
  ASSERT_LT(resolvers_at_home(fleet[0]), 1);
  for (const size_t node : {1, 2}) {
    EXPECT_EQ(resolvers_at_home(fleet[node]), resolvers_at_home(fleet[0]));
    EXPECT_TRUE(fleet[node].placements(kMumbai) == fleet[0].placements(kMumbai));
  }
}

TEST(FleetBalance, ARecordWithoutOneAppliesToResolversToo) {
  Rig rig(with_feeds(four_regions()));
  const steering::RegionLoad released{.admission = {0.5, 0.9},
                                      .report = probes::LoadReport{1.5, "utilization", rig.now()}};
  rig.send(steering::ControllerShared{"india", released, steering::ControllerSource::kOtherNode});
  EXPECT_NEAR(resolvers_at_home(rig), 0.5, 0.06);
  EXPECT_NEAR(rig.shares(kMumbai)["india"], 0.5, 0.03);
}

TEST(FleetBalance, OneWithSharesOutOfRangeIsRefused) {
  const steering::RegionLoad load{.balance = steering::Balance{.resolvers = {0, 1}}};
  EXPECT_FALSE(fleet::decode_controller("india", fleet::encode_controller("india", {"ns1", load})));
}

}  // namespace
}  // namespace gslb::test::steering_tests
