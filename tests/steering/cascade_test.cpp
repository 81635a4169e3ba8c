#include <gmock/gmock.h>

#include "server/fleet/keys.h"
#include "tests/steering/fleet_rig.h"

namespace gslb::test::steering_tests {
namespace {

// Its probes fail, and only then does the report arrive that shows why.
void swamp(Rig& rig, geo::RegionId region, Behaviour how = Behaviour::kHangs) {
  rig.kill(region, how);
  rig.report(region, 1.7);
}

TEST(SwampedRegion, ComesBackWithoutASlowStart) {
  Rig rig(with_feeds(four_regions()));
  rig.keep_reporting({0.5, 0.1, 0.1, 0.1}, 5s);
  swamp(rig, kIndia);
  rig.revive(kIndia);
  EXPECT_EQ(rig.shares(kMumbai)["india"], 1);
}

TEST(SwampedRegion, StartsSlowlyIfItsFeedFellSilentToo) {
  Rig rig(with_feeds(four_regions()));
  rig.keep_reporting({0.5, 0.1, 0.1, 0.1}, 5s);
  swamp(rig, kIndia, Behaviour::kRefuses);
  rig.keep_reporting({-1, 0.1, 0.1, 0.1}, 1min);
  rig.revive(kIndia);
  EXPECT_NEAR(rig.shares(kMumbai)["india"], 0.1, 0.04);
}

// Leaves india and europe swamped, and east and west at `others`.
void cascade(Rig& rig, double others) {
  rig.keep_reporting({0.5, 0.5, others, others}, 5s);
  swamp(rig, kIndia);
  rig.keep_reporting({1.7, 0.5, others, others}, 5s);
  swamp(rig, kEurope);
  rig.keep_reporting({1.7, 1.7, others, others}, 10s);
}

// Europe is the smallest region.
model::Plan unequal_regions(model::Policy policy = model::Policy::kNearest) {
  model::Plan plan = with_feeds(four_regions());
  for (model::Region& region : plan.regions) region.capacity = 10;
  plan.regions[kEurope].capacity = 8;
  plan.services[0].pool.edit().policy = policy;
  return plan;
}

double share_at_the_swamped(const Rig& rig) {
  auto shares = rig.shares(kMumbai);
  return shares["india"] + shares["europe"];
}

TEST(SwampedRegion, FailsOverWhollyWhileItIsTheOnlyOne) {
  Rig rig(unequal_regions());
  rig.keep_reporting({0.5, 0.92, 0.92, 0.92}, 5s);
  swamp(rig, kIndia);
  rig.keep_reporting({1.7, 0.92, 0.92, 0.92}, 1min);
  EXPECT_EQ(rig.shares(kMumbai)["europe"], 1);
  EXPECT_EQ(rig.restraint(kIndia), steering::Restraint::kNone);
}

TEST(Cascade, FillsHealthyRegionsAndSendsTheRestToTheSmallestThatIsSwamped) {
  for (const model::Policy policy : {model::Policy::kNearest, model::Policy::kWeighted}) {
    SCOPED_TRACE(to_string(policy));
    Rig full(unequal_regions(policy));
    cascade(full, 0.92);
    auto shares = full.shares(kMumbai);
    EXPECT_EQ(shares["india"], 0);
    EXPECT_NEAR(shares["europe"], policy == model::Policy::kNearest ? 1 : 0.5, 0.04);
    EXPECT_EQ(full.restraint(kIndia), steering::Restraint::kCascade);
    EXPECT_EQ(full.restraint(kEurope), steering::Restraint::kCascade);

    Rig roomy(unequal_regions(policy));
    cascade(roomy, 0.3);
    EXPECT_EQ(share_at_the_swamped(roomy), 0);
  }
}

TEST(Cascade, RisksAHealthyRegionThatIsSmallerThanAnyThatIsSwamped) {
  model::Plan plan = unequal_regions();
  plan.regions[kWest].capacity = 2;
  Rig rig(plan);
  cascade(rig, 0.92);
  EXPECT_EQ(rig.shares(kMumbai)["west"], 1);
}

TEST(Cascade, GivesAStandbyTheExcessThatWouldBeLost) {
  model::Plan plan = unequal_regions();
  plan.services[0].pool.edit().endpoints[kWest].weight = 0;
  Rig full(plan);
  cascade(full, 0.92);
  EXPECT_EQ(full.shares(kMumbai)["west"], 1);

  Rig roomy(plan);
  cascade(roomy, 0.3);
  EXPECT_EQ(roomy.shares(kMumbai)["west"], 0);
}

TEST(Cascade, NeedsTwoRegionsThatAreStillHeardFrom) {
  Rig rig(unequal_regions());
  rig.keep_reporting({0.5, 0.5, 0.92, 0.92}, 5s);
  swamp(rig, kIndia);
  rig.keep_reporting({0.7, 0.5, 0.92, 0.92}, 125s);
  rig.keep_reporting({-1, 0.5, 0.92, 0.92}, 20s);
  swamp(rig, kEurope);
  rig.keep_reporting({-1, 1.7, 0.92, 0.92}, 10s);
  EXPECT_EQ(share_at_the_swamped(rig), 0);
}

TEST(SwampedRegion, KnowsThatItsClientsStayedWhileAllWereDown) {
  Rig rig(unequal_regions());
  rig.keep_reporting({0.5, 0.5, 0.5, 0.5}, 5s);
  for (const geo::RegionId region : {kIndia, kEurope, kEast, kWest}) swamp(rig, region);
  rig.keep_reporting({1.7, 1.7, 1.7, 1.7}, 1min);
  for (const geo::RegionId region : {kIndia, kEurope, kEast, kWest}) rig.revive(region);
  rig.keep_reporting({0.85, 0.3, 0.3, 0.3}, 5s);
  EXPECT_GT(rig.shares(kMumbai)["india"], 0.8);
}

TEST(Cascade, SparesTheLastRegionStanding) {
  Rig rig(unequal_regions());
  rig.kill(kWest);
  cascade(rig, 0.92);
  EXPECT_EQ(rig.who(kMumbai), "europe");
  EXPECT_EQ(rig.ask(kMumbai).scope, 24);
  EXPECT_EQ(rig.who(kBoston), "east");
}

TEST(Cascade, GivesTheExcessToARegionThatHasBorneOverload) {
  Rig rig(unequal_regions());
  cascade(rig, 0.92);
  rig.keep_reporting({1.7, 1.7, 0.92, 1.4}, 1min);
  EXPECT_EQ(rig.shares(kMumbai)["west"], 1);
}

TEST(Cascade, SendsNobodyToARegionThatProvesToBeDead) {
  const std::map<std::string, std::function<void(Rig&)>> proofs{
      {"silent feed",
       [](Rig& rig) {
         rig.keep_reporting({-1, -1, 0.92, 0.92}, 20s);
       }},
      {"black hole",
       [](Rig& rig) {
         rig.keep_reporting({0.1, 0.1, 0.92, 0.92}, 5s);
       }},
      {"load that it could bear",
       [](Rig& rig) {
         rig.keep_reporting({0.7, 0.7, 0.92, 0.92}, 125s);
       }},
      {"no word of the others' room",
       [](Rig& rig) {
         rig.keep_reporting({1.7, 1.7, 0.92, -1}, 20s);
       }},
      {"refused probes", [](Rig& rig) {
         for (const geo::RegionId region : {kIndia, kEurope}) rig.set(region, Behaviour::kRefuses);
         rig.keep_reporting({1.7, 1.7, 0.92, 0.92}, 40s);
       }}};
  for (const auto& [name, prove] : proofs) {
    Rig rig(unequal_regions());
    cascade(rig, 0.92);
    ASSERT_EQ(share_at_the_swamped(rig), 1);
    prove(rig);
    EXPECT_EQ(share_at_the_swamped(rig), 0) << name;
  }
}

TEST(Cascade, SendsNobodyToAnEndpointThatWasDeadBefore) {
  model::Plan plan = unequal_regions();
  plan.services[0].pool.edit().endpoints.push_back(endpoint_in(kEurope, "old", {"127.2.0.1"}));
  Rig rig(plan);
  rig.set("127.2.0.1", Behaviour::kHangs);
  rig.keep_reporting({0.5, 0.5, 0.92, 0.92}, 1min);
  cascade(rig, 0.92);
  EXPECT_EQ(rig.shares(kMumbai)["europe"], 1);
}

TEST(Cascade, GivesWayToFailoversDrainsAndStrictRules) {
  Rig failover(unequal_regions(model::Policy::kFailover));
  cascade(failover, 0.92);
  EXPECT_EQ(share_at_the_swamped(failover), 0);

  Rig drained(unequal_regions());
  cascade(drained, 0.92);
  drained.drain({.region = "europe"});
  EXPECT_EQ(drained.shares(kMumbai)["india"], 1);

  model::Plan plan = unequal_regions();
  plan.services[0].pool.edit().geo.countries =
      model::make_rules<geo::Country>({{*geo::parse_country("IN"), {{kIndia, kEast}, true}}});
  Rig fenced(plan);
  cascade(fenced, 0.92);
  EXPECT_EQ(fenced.shares(kMumbai)["india"], 1);
}

TEST(Cascade, IsOverFifteenTtlsAfterTheLastFall) {
  Rig rig(unequal_regions());
  cascade(rig, 0.92);
  for (const geo::RegionId region : {kIndia, kEurope}) rig.set(region, Behaviour::kPasses);
  rig.keep_reporting({0.5, 0.5, 0.5, 0.5}, 7min);
  EXPECT_EQ(rig.restraint(kIndia), steering::Restraint::kCascade);
  rig.keep_reporting({0.5, 0.5, 0.5, 0.5}, 1min);
  EXPECT_EQ(rig.restraint(kIndia), steering::Restraint::kNone);
  EXPECT_EQ(rig.shares(kMumbai)["india"], 1);
}

TEST(Cascade, IsNotMadeOfARegionThatHasFallenSilent) {
  Rig rig(unequal_regions());
  cascade(rig, 0.92);
  rig.keep_reporting({-1, 1.7, 0.92, 0.92}, 25s);
  EXPECT_EQ(rig.restraint(kEurope), steering::Restraint::kNone);
  EXPECT_EQ(rig.shares(kBerlin).count("europe"), 0U);
}

TEST(Cascade, OutlastsARestart) {
  Rig before(unequal_regions());
  cascade(before, 0.92);
  steering::EngineMemory memory = before.memory();
  for (auto& [name, load] : memory.loads) {
    load = fleet::decode_controller(name, fleet::encode_controller(name, {"ns1", load}))->load;
  }
  const steering::Engine after(before.engine().state(before.now()).model, 1, before.now(), memory);
  EXPECT_TRUE(after.loads()[kEurope].is_swamped());
  EXPECT_TRUE(after.table()->regions[kIndia].contained);
  EXPECT_FALSE(after.table()->regions[kEast].takes_excess);
}

TEST(Cascade, IsNotMadeOfDrainsOrOfRegionsThatDieWithRoomToSpare) {
  for (const bool drains : {true, false}) {
    Rig rig(with_feeds(four_regions()));
    const double utilization = drains ? 1.2 : 0.7;
    rig.keep_reporting({utilization, utilization, 0.3, 0.1}, 5s);
    for (const geo::RegionId region : {kIndia, kEurope}) {
      if (drains) {
        rig.drain({.region = rig.engine().model().regions[region].name});
      } else {
        rig.kill(region);
      }
    }
    rig.keep_reporting({utilization, utilization, 0.3, 0.1}, 10s);
    ASSERT_EQ(rig.shares(kBerlin).count("europe"), 0U);
    EXPECT_EQ(rig.restraint(kEast), steering::Restraint::kNone) << drains;
  }
}

TEST(Cascade, HasEveryNodeOfAFleetPlaceTheExcessAlike) {
  FleetRig fleet(unequal_regions());
  const auto keep_reporting = [&](double swamped, int rounds) {
    for (int round = 0; round < rounds; ++round) {
      for (const size_t node : {0, 1, 2}) {
        for (const geo::RegionId region : {kIndia, kEurope}) fleet[node].report(region, swamped);
        for (const geo::RegionId region : {kEast, kWest}) fleet[node].report(region, 0.92);
        fleet.pass(1660ms);
      }
    }
  };
  keep_reporting(1.7, 1);
  for (const geo::RegionId region : {kIndia, kEurope}) fleet.set(region, Behaviour::kHangs);
  keep_reporting(1.7, 6);
  EXPECT_EQ(fleet.answers(), "europe europe europe");
  keep_reporting(0.1, 1);
  EXPECT_EQ(fleet.answers(), "east east east");
}

}  // namespace
}  // namespace gslb::test::steering_tests
