#include <gmock/gmock.h>

#include "server/daemon/handover_channel.h"
#include "server/fleet/encoding.h"
#include "tests/fleet_end_to_end/three_nodes.h"
#include "tests/support/must.h"
#include "tests/support/paths.h"

namespace gslb::test::fleet_end_to_end_tests {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

class WithTheRelease : public ThreeNodes {
 protected:
  void SetUp() override {
    released_ = released_gslbd();
    CANNOT_RUN_UNLESS(have_program(released_),
                      "there is no " + released_ + "; ./run test builds it from the git history");
    ThreeNodes::SetUp();
    setup_.load = "interval: 1m";
  }

  [[nodiscard]] double admit_at(size_t node) const {
    return get(node, "/v1/status")["regions"][0]["admit"];
  }

  // Returns the admit fraction that the node's controller comes to.
  double overload(size_t node) const {
    const HttpOutcome pushed = call(node, "PUT", "/v1/regions/a/load", R"({"utilization": 1.2})");
    EXPECT_EQ(pushed.status, 200) << pushed.body;
    EXPECT_LT(admit_at(node), 1);
    return admit_at(node);
  }

  // Of ns0, whose latest process is `running`.
  const Gslbd& replace(const Gslbd& running, const std::string& program) {
    const Gslbd& next = successors_.emplace_back(folders_[0], configure(0), Command{"--replace"},
                                                 ProcessOptions(), program);
    EXPECT_TRUE(next.wait_for_log("the takeover is complete"));
    EXPECT_EQ(running.process().wait(), 0);
    EXPECT_THAT(next.log(), Not(HasSubstr("cannot be read")));
    return next;
  }

  // Each way round, one node makes changes that the other must follow.
  void expect_to_share(size_t writer, size_t reader) {
    programs_[kFarNode] = programs_[0] = released_;
    start_all();
    const double admit = overload(writer);
    EXPECT_TRUE(wait_until([&] { return admit_at(reader) == admit; }));

    const nlohmann::json first = drain(writer, "b", "key");
    EXPECT_EQ(drain(reader, "b", "key"), first) << "a retry at another node";
    drain(writer, "a");
    EXPECT_TRUE(all_come_to_answer(kInC));
    undrain(writer, "b");
    EXPECT_TRUE(all_come_to_answer(kInB));
    EXPECT_EQ(get(reader, "/v1/drains")["drains"][0]["id"],
              get(writer, "/v1/drains")["drains"][0]["id"]);
    EXPECT_THAT(get(reader, "/v1/history").dump(), HasSubstr("lifted drain"));

    regions_[1].reset();
    EXPECT_TRUE(wait_until([&] { return fleet_of(reader)["nodes"][writer]["votes_down"] == 1; }));
    EXPECT_TRUE(all_come_to_answer(kInC));
    for (const size_t node : kNodes) EXPECT_THAT(fleet_of(node)["warnings"], IsEmpty()) << node;
    EXPECT_EQ(fleet_of(1)["nodes"][0].at("clock_skew_s"), nullptr);
  }

  std::string released_;
  std::deque<Gslbd> successors_;
};

TEST_F(WithTheRelease, ANodeFollowsItInAFleet) { expect_to_share(0, 1); }

TEST_F(WithTheRelease, ANodeIsFollowedByItInAFleet) {
  // The digests of the two kinds are made differently, and each must be as the release makes it.
  setup_.probe_kind = "type: tcp";
  expect_to_share(1, 0);
}

TEST_F(WithTheRelease, ItIsUndisturbedByObjectsAndIsNamedForLackingThem) {
  programs_[0] = released_;
  start_all();
  const std::string shop =
      R"({"policy": "failover", "endpoints": [{"region": "a", "addresses": "127.9.0.1"}]})";
  EXPECT_EQ(persist(1, "PUT", "/v1/services/shop.gslb.example.com", shop).status, 201);
  drain(0, "a");
  EXPECT_TRUE(all_come_to_answer(kInB));
  EXPECT_THAT(fleet_of(0)["warnings"], IsEmpty());
  EXPECT_THAT(fleet_of(1)["warnings"].dump(), HasSubstr("not served by the older release on ns0"));

  replace(*nodes_[0], {});
  EXPECT_EQ(ask(kAddresses[0], {.name = "shop.gslb.example.com"}).summary(), "127.9.0.1");
  EXPECT_EQ(persist(0, "DELETE", "/v1/services/shop.gslb.example.com?force=true").status, 200);
  nodes_[0]->stop();
}

TEST_F(WithTheRelease, ANodeOfAFleetIsHandedOverAndBackWithoutLosingAQuery) {
  programs_.fill(released_);
  start_all();
  drain(0, "a");
  ASSERT_EQ(
      persist(0, "POST", "/v1/drains", R"({"region": "c", "local": true, "force": true})").status,
      201);
  ASSERT_TRUE(all_come_to_answer(kInB));
  const Onlooker onlooker({kInB});

  const Gslbd& upgraded = replace(*nodes_[0], program_path("gslbd"));
  EXPECT_THAT(drained_regions(0), ElementsAre("a", "c"));
  EXPECT_TRUE(all_come_to_vote());
  drain(0, "a");
  replace(upgraded, released_);
  EXPECT_THAT(drained_regions(0), ElementsAre("a", "a", "c"));
  EXPECT_THAT(drained_regions(1), ElementsAre("a", "a"));
}

TEST_F(WithTheRelease, ALoneServerIsHandedOverAndBackWithItsState) {
  setup_.in_fleet = false;
  programs_[0] = released_;
  start(0);
  const double admit = overload(0);
  const nlohmann::json first = drain(0, "b", "key");

  const Gslbd* running = &*nodes_[0];
  for (const std::string& program : {program_path("gslbd"), released_}) {
    running = &replace(*running, program);
    EXPECT_EQ(admit_at(0), admit) << program;
    EXPECT_EQ(drain(0, "b", "key"), first) << program;
    EXPECT_THAT(drained_regions(0), ElementsAre("b")) << program;
  }
}

TEST_F(WithTheRelease, ItNeitherTakesAForceUpForADrainNorErasesIt) {
  programs_[1] = released_;
  start_all();
  ASSERT_EQ(gslbctl(0, {"force-up", "a", "--for", "1h"}).status, 0);
  ASSERT_EQ(gslbctl(0, {"force-up", "b", "--for", "1h", "--local"}).status, 0);
  const Gslbd& rolled_back = replace(*nodes_[0], released_);
  for (const size_t node : {0, 1}) drain(node, "c");
  EXPECT_TRUE(all_come_to_have({"c", "c"}));
  EXPECT_TRUE(all_come_to_answer(kInA));

  replace(rolled_back, program_path("gslbd"));
  EXPECT_EQ(get(0, "/v1/force-ups")["force_ups"].size(), 2U);
  EXPECT_EQ(get(kFarNode, "/v1/force-ups")["force_ups"].size(), 1U);
}

TEST_F(WithTheRelease, ASuccessorOfALaterProtocolFallsBackToItsVersion) {
  setup_.in_fleet = false;
  programs_[0] = released_;
  start(0);
  const std::string state_dir = folders_[0].path("state");
  daemon::HandoverChannel too_late =
      must(daemon::HandoverChannel::connect(state_dir, {.oldest = 2, .newest = 3}));
  EXPECT_THAT(too_late.request(state_dir, "").error().message,
              HasSubstr("version 1 of the handover protocol, not 2 to 3"));

  daemon::HandoverChannel channel =
      must(daemon::HandoverChannel::connect(state_dir, {.oldest = 1, .newest = 3}));
  EXPECT_EQ(must(channel.request(state_dir, "")).word, daemon::HandoverMessage::Word::kSockets);
  EXPECT_EQ(channel.version(), 1U);
}

using WithALaterRelease = ThreeNodes;

TEST_F(WithALaterRelease, ItsFieldsSurviveOurChangesToDrainsAndControllers) {
  const auto put = [&](const std::string& key, std::string_view value) {
    const nlohmann::json pair{{"key", to_base64("/gslbd/" + key)}, {"value", to_base64(value)}};
    ASSERT_TRUE(wait_until([&] { return !etcd_->call("/v3/kv/put", pair).is_null(); }));
  };
  const auto value_of = [&](const std::string& key) {
    nlohmann::json reply = etcd_->call("/v3/kv/range", {{"key", to_base64("/gslbd/" + key)}});
    return nlohmann::json::parse(fleet::from_base64(reply["kvs"][0]["value"].get<std::string>()));
  };
  put("drains", R"({"version": 1, "later": 1, "entries": [
      {"later": 2, "drain": {"id": "0", "region": "c", "later": {"deep": 3}}}]})");
  put("controllers/a",
      R"({"version": 1, "later": 4, "loads": {"a": {"admission": {"later": 5}}}})");
  setup_.load = "interval: 1m";
  start(0);
  ASSERT_EQ(call(0, "PUT", "/v1/regions/a/load", R"({"utilization": 1.2})").status, 200);
  ASSERT_TRUE(wait_until([&] { return value_of("controllers/a")["author"] == "ns0"; }));
  EXPECT_EQ(value_of("controllers/a")["later"], 4);
  EXPECT_EQ(value_of("controllers/a")["loads"]["a"]["admission"]["later"], 5);

  drain(0, "b");
  EXPECT_THAT(drained_regions(0), ElementsAre("b", "c"));
  nlohmann::json book = value_of("drains");
  EXPECT_EQ(book["later"], 1);
  EXPECT_EQ(book["entries"][0]["later"], 2);
  EXPECT_EQ(book["entries"][0]["drain"]["later"]["deep"], 3);
}

}  // namespace
}  // namespace gslb::test::fleet_end_to_end_tests
