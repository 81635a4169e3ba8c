#include <gmock/gmock.h>

#include "tests/steering/fleet_rig.h"

namespace gslb::test::steering_tests {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

fleet::NodeState state_of(FleetRig& fleet, size_t observer, size_t observed) {
  return fleet.coordinator(observer).view(fleet.now()).nodes.at(observed).state;
}

steering::Member first_member(const Rig& rig) {
  return rig.engine().health().members(rig.engine().model().pool_of(0)).front();
}

void change_plan(FleetRig& fleet, size_t node, const model::Plan& plan) {
  fleet[node].reconfigure(plan);
  fleet.coordinator(node).note_new_model();
}

TEST(Votes, MoreThanTheShareTakeAnEndpointOutAndATieGoesToTheNode) {
  using enum steering::Condition;
  const struct {
    steering::Condition own;
    steering::Tally votes;
    double share;
    steering::Condition want;
  } cases[] = {
      {kDown, {.up = 2, .down = 1}, 0.5, kUp},  {kUp, {.up = 1, .down = 2}, 0.5, kDown},
      {kUp, {.up = 1, .down = 1}, 0.5, kUp},    {kDown, {.up = 1, .down = 1}, 0.5, kDown},
      {kUnprobed, {}, 0.5, kUnprobed},          {kUnprobed, {.up = 1}, 0.5, kUp},
      {kDown, {.up = 1, .down = 2}, 0.75, kUp}, {kDown, {.down = 3}, 1, kDown},
      {kUp, {.up = 9, .down = 1}, 0, kDown},    {kUp, {.up = 3}, 0, kUp},
      {kUp, {.up = 43, .down = 57}, 0.57, kUp}, {kDown, {.up = 43, .down = 57}, 0.57, kDown},
  };
  for (const auto& [own, votes, share, want] : cases) {
    EXPECT_EQ(steering::verdict(own, votes, share), want) << votes.down << " of " << votes.total();
  }
}

TEST(Votes, SubjectsAreTheSameInEveryRelease) {
  EXPECT_EQ(fleet::subject_of("app.example.com", "india", "127.1.0.1"), 7657639704132755176U);
}

TEST(Votes, AreNotSentAgainForEachOfAStreamOfRevisions) {
  FleetRig fleet(four_regions());
  fleet.pass(5s);
  const auto revision_seen = [&] {
    return fleet.coordinator(1).view(fleet.now()).nodes[0].revision;
  };
  const auto revise = [&](store::RevisionNumber revision) {
    fleet.coordinator(0).note_new_model();
    fleet.coordinator(0).note_revision(revision);
    fleet.pass(100ms);
  };
  revise(1);
  EXPECT_EQ(revision_seen(), 1);

  const fleet::Revision writes_before = fleet.revision();
  for (store::RevisionNumber revision = 2; revision <= 25; ++revision) revise(revision);
  fleet.pass(1s);
  EXPECT_EQ(revision_seen(), 25);
  EXPECT_EQ(fleet.revision() - writes_before, 3);
}

TEST(Votes, ANodeWithABadLinkIsOutvoted) {
  FleetRig fleet(four_regions());
  fleet[2].set(kIndia, Behaviour::kHangs);
  for (int step = 0; step < 100; ++step) {
    fleet.pass(100ms);
    ASSERT_EQ(fleet.answers(), "india india india");
  }
  EXPECT_THAT(fleet[2].said(steering::Notice::Kind::kOutvoted),
              Contains(HasSubstr("2 of 3 nodes say so")));
  EXPECT_THAT(fleet[2].said(steering::Notice::Kind::kEndpointDown), ElementsAre());
}

TEST(Votes, ANodeWhoseProbesPassFollowsTheMajorityBothWays) {
  FleetRig fleet(four_regions());
  for (const size_t node : {0, 1}) fleet[node].set(kIndia, Behaviour::kRefuses);
  fleet.pass(5s);
  EXPECT_EQ(fleet.answers(), "europe europe europe");
  EXPECT_THAT(fleet[2].said(steering::Notice::Kind::kEndpointDown),
              Contains(HasSubstr("is down: 2 of 3 nodes say so")));

  fleet[1].set(kIndia, Behaviour::kPasses);
  fleet.pass(10s);
  EXPECT_EQ(fleet.answers(), "india india india");
}

// Each node is held against the quickest of its fleet as a single server, with the same schedule.
TEST(Votes, ARealFailureIsActedOnAsSoonAsByOneServer) {
  for (const Behaviour failure : {Behaviour::kRefuses, Behaviour::kHangs}) {
    for (uint64_t seed = 0; seed < 10; ++seed) {
      FleetRig together(four_regions(), 3, seed);
      FleetRig apart(four_regions(), 3, seed);
      apart.stop_etcd();
      for (FleetRig* fleet : {&together, &apart}) {
        fleet->pass(4s + seed * 200ms);
        fleet->set(kIndia, failure);
      }
      while (apart.answers() == "india india india") apart.pass(FleetRig::kStep);

      // The first to notice can tell the others only when its probe has ended.
      const Duration head_start = failure == Behaviour::kHangs ? probes::ProbeTiming().timeout : 0s;
      together.pass(apart.now() - together.now() + head_start + 200ms);
      EXPECT_EQ(together.answers(), "europe europe europe") << "seed " << seed;
      for (const size_t node : {0, 1, 2}) {
        EXPECT_THAT(together[node].said(steering::Notice::Kind::kOutvoted), ElementsAre())
            << "seed " << seed;
      }
    }
  }
}

TEST(Votes, AFlappingNodeAtMostDoublesTheOthersProbes) {
  model::Plan plan = four_regions();
  plan.services[0].pool.edit().probes[0].timing = {.interval = 10s, .recheck = 100ms, .fall = 1000};
  FleetRig fleet(plan);
  for (int flap = 0; flap < 100; ++flap) {
    fleet[2].send(
        steering::VotesChanged{{{first_member(fleet[2]).target, {.up = 2, .wavering = flap % 2}}}});
    fleet.pass(1s);
  }
  EXPECT_GT(fleet[2].probes_of("127.1.0.1"), 12);
  EXPECT_LE(fleet[2].probes_of("127.1.0.1"), 22);
}

TEST(Votes, AreDiscardedAfterThreeSecondsWithoutEtcd) {
  FleetRig fleet(four_regions());
  fleet[2].set(kIndia, Behaviour::kRefuses);
  fleet.pass(10s);
  fleet.disconnect(2);
  fleet.pass(2900ms);
  EXPECT_EQ(fleet.answers(), "india india india");
  fleet.pass(100ms);
  EXPECT_EQ(fleet.answers(), "india india europe");
  EXPECT_TRUE(fleet.coordinator(2).alone());
  EXPECT_EQ(state_of(fleet, 2, 0), fleet::NodeState::kUnknown);

  fleet.pass(3s);
  EXPECT_EQ(state_of(fleet, 0, 2), fleet::NodeState::kGone);
  fleet.connect(2);
  fleet.pass(fleet::Coordinator::kProbation);
  EXPECT_EQ(fleet.answers(), "india india india");
}

TEST(Votes, FromBeforeAnOutageOfEtcdDoNotReviveADeadRegion) {
  FleetRig fleet(four_regions());
  fleet.stop_etcd();
  fleet.set(kIndia, Behaviour::kRefuses);
  fleet.pass(10s);
  fleet.start_etcd();
  fleet.connect(0);
  EXPECT_EQ(state_of(fleet, 0, 1), fleet::NodeState::kUnconfirmed);
  for (int step = 0; step < 100; ++step) {
    ASSERT_EQ(fleet.answers(), "europe europe europe");
    fleet.pass(100ms);
  }
}

TEST(Votes, StandWhileANodeMovesToAnotherMember) {
  FleetRig fleet(four_regions());
  fleet[2].set(kIndia, Behaviour::kRefuses);
  fleet.pass(10s);
  fleet.disconnect(2);
  fleet.pass(2s);
  fleet.connect(2);
  EXPECT_EQ(fleet.answers(), "india india india");
}

TEST(Votes, GoByServiceRegionAndAddressAndOnlyFromThoseThatProbe) {
  FleetRig fleet(four_regions());
  model::Plan renamed = four_regions();
  renamed.services[0].pool.edit().endpoints[kIndia].name = "blue";
  renamed.services[0].pool.edit().endpoints[kIndia].probe_address =
      std::make_shared<probes::Destination>(probes::Destination{"127.9.9.9", 0});
  std::ranges::reverse(renamed.services[0].pool.edit().endpoints);
  change_plan(fleet, 0, renamed);
  fleet[0].set("127.9.9.9", Behaviour::kRefuses);
  fleet.pass(10s);
  EXPECT_EQ(fleet[0].who(kMumbai), "blue");

  model::Plan moved = four_regions();
  moved.services[0].pool.edit().endpoints[kIndia].addresses = {ip("127.7.7.7")};
  change_plan(fleet, 1, moved);
  fleet.pass(1s);
  EXPECT_EQ(fleet.answers(), "europe india india") << "one against one is a tie";
}

TEST(Votes, CostNoWritesWhileNothingChangesAndLeaveNoRostersBehind) {
  FleetRig fleet(four_regions());
  const fleet::Revision before = fleet.revision();
  fleet.pass(20s);
  EXPECT_EQ(fleet.revision(), before);

  model::Plan plan = four_regions();
  plan.services[0].pool.edit().endpoints.pop_back();
  for (const size_t node : {0, 1, 2}) {
    change_plan(fleet, node, plan);
    fleet.pass(1s);
    EXPECT_EQ(fleet.keys_in(fleet::kRosterKeys).size(), node < 2 ? 2U : 1U);
  }
}

TEST(Votes, KeysThatAreDeletedAreWrittenAgain) {
  FleetRig fleet(four_regions());
  const std::vector<std::string> keys = fleet.keys_in("");
  for (const std::string& key : keys) fleet.put(key, {});
  fleet[2].set(kIndia, Behaviour::kRefuses);
  fleet.pass(10s);
  EXPECT_EQ(fleet.keys_in(""), keys);
  EXPECT_EQ(fleet.answers(), "india india india");
}

TEST(Votes, AreCastOnceForASharedPoolAndCountForAllItsServices) {
  model::Plan plan = four_regions();
  plan.pools = {*plan.services[0].pool};
  plan.pools[0].name = "web";
  plan.services = {{.name = "a.example.com", .pool_name = "web"},
                   {.name = "b.example.com", .pool_name = "web"}};
  FleetRig fleet(plan);
  EXPECT_EQ(fleet.coordinator(0).view(fleet.now()).nodes.at(1).ballot.votes.size(), 8);

  fleet[0].set(kIndia, Behaviour::kRefuses);
  fleet.pass(10s);
  EXPECT_EQ(fleet.answers(), "india india india");
  fleet[1].set(kIndia, Behaviour::kRefuses);
  fleet.pass(10s);
  EXPECT_EQ(fleet.answers(), "europe europe europe");
  EXPECT_EQ(fleet[2].name_of(fleet[2].ask(kMumbai, Family::kIpv4, 1), 1), "europe");
}

TEST(Votes, ARecordOfAnotherFormatIsShownAndNotCounted) {
  FleetRig fleet(four_regions());
  fleet.put("nodes/ns3", {R"({"version": 2})"});
  fleet.put("something/new", {"?"});
  fleet.pass(1s);
  EXPECT_EQ(state_of(fleet, 0, 3), fleet::NodeState::kUnreadable);
  EXPECT_EQ(fleet[0].engine().health().target(first_member(fleet[0])).votes(),
            steering::Tally{.up = 3});
}

TEST(Votes, ANamesakeIsReportedAndNotFoughtWith) {
  FleetRig fleet(four_regions());
  const fleet::Revision before = fleet.revision();
  fleet.put("nodes/ns0", {fleet::encode_node({})}, 2);
  fleet.pass(4s);
  EXPECT_EQ(fleet.revision(), before + 1);
  EXPECT_THAT(fleet.coordinator(0).view(fleet.now()).problems,
              ElementsAre(HasSubstr("also named ns0")));
}

}  // namespace
}  // namespace gslb::test::steering_tests
