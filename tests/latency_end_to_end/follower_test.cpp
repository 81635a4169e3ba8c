#include <filesystem>

#include "tests/fleet_end_to_end/etcd_cluster.h"
#include "tests/latency_end_to_end/latency_node.h"
#include "tests/support/private_network.h"

namespace gslb::test::latency_end_to_end_tests {
namespace {

using ::testing::HasSubstr;

std::string following(const LatencyNode& builder) {
  return fmt::format("latency: {{from: '{}', token_file: node.token, interval: 1s}}\n",
                     builder.admin.url("/"));
}

class LatencyInAFleet : public PrivateNetworkTest {
 protected:
  [[nodiscard]] static bool comes_to_be(const LatencyNode& node, const char* role) {
    return wait_until([&] { return node.latency()["role"] == role; });
  }
  [[nodiscard]] bool come_to_agree() const {
    return wait_until([&] { return !ns1_.digest().empty() && ns1_.digest() == ns2_.digest(); });
  }

  LatencyNode ns1_{1};
  LatencyNode ns2_{2};
};

TEST_F(LatencyInAFleet, OneSectionServesAllAndTheMapOutlivesItsBuilder) {
  const std::string shared = following(ns1_);
  ns2_.start(shared);
  ns1_.start(shared);
  ASSERT_TRUE(comes_to_be(ns1_, "builder"));
  const Answered passed_on = ns2_.send(R"({"samples": [
      {"client": "49.36.100.77", "region": "eu-west-1", "ms": 80},
      {"client": "49.36.100.77", "region": "mars", "ms": 80}, {"client": "nobody"}]})");
  EXPECT_EQ(passed_on.body["accepted"], 1);
  EXPECT_EQ(passed_on.body["skipped"], 2);
  EXPECT_EQ(ns2_.samples("passed_on"), 2);
  EXPECT_EQ(ns1_.samples("unknown_region"), 1);

  ASSERT_TRUE(ns2_.feeds_until(kVisitor, [&] { return ns2_.answer_for(kVisitor) == kDublin; }));
  EXPECT_TRUE(come_to_agree());
  EXPECT_EQ(ns2_.latency()["role"], "follower");
  EXPECT_EQ(ns2_.api("GET", "/v1/latency/report").body["networks"][0]["to"], "eu-west-1");

  ns1_.gslbd->crash();
  const Answered refused = ns2_.send(batch_favouring_dublin(kVisitor));
  EXPECT_EQ(refused.status, 503);
  EXPECT_THAT(refused.body.value("error", ""), HasSubstr("127.0.0.1:8053 cannot be reached"));
  EXPECT_EQ(ns2_.samples("undelivered"), 3);
  ns2_.start(shared);
  EXPECT_EQ(ns2_.answer_for(kVisitor), kDublin);
  EXPECT_TRUE(wait_until([&] { return ns2_.admin.metric("gslbd_latency_healthy") == 0; }));

  ns1_.gslbd.reset();
  std::filesystem::remove_all(ns1_.folder.path("state"));
  ns1_.start(shared);
  EXPECT_TRUE(ns1_.comes_to_give(kVisitor, kDublin));
  ASSERT_TRUE(
      ns2_.feeds_until(kOtherVisitor, [&] { return ns2_.answer_for(kOtherVisitor) == kDublin; }));
  EXPECT_EQ(ns2_.answer_for(kVisitor), kDublin);
  EXPECT_TRUE(come_to_agree());
  EXPECT_EQ(ns2_.admin.metric("gslbd_latency_healthy"), 1);

  const Gslbd successor(ns1_.folder, ns1_.config(shared), {"--replace"});
  EXPECT_EQ(ns1_.gslbd->process().wait(), 0);
  EXPECT_TRUE(comes_to_be(ns1_, "builder"));
  EXPECT_TRUE(wait_until([&] { return ns1_.latency()["subnets"] == 1; }));
}

TEST_F(LatencyInAFleet, ANodeThatOnceBuiltGoesOnFromTheMapThatItHasFollowedSince) {
  const auto teach = [](const LatencyNode& node, const char* client) {
    return node.feeds_until(client, [&] { return node.answer_for(client) == kDublin; });
  };
  ns1_.start(kBuildEverySecond);
  ns2_.start(kBuildEverySecond);
  ASSERT_TRUE(teach(ns1_, kVisitor));
  ASSERT_TRUE(teach(ns2_, kOtherVisitor));
  ns2_.reload(following(ns1_));
  ASSERT_TRUE(come_to_agree());

  ns1_.gslbd.reset();
  ns2_.reload(following(ns2_));
  ASSERT_TRUE(ns2_.comes_to_give(kOtherVisitor, kDublin));
  EXPECT_EQ(ns2_.answer_for(kVisitor), kDublin);
}

TEST_F(LatencyInAFleet, NodesThatFollowEachOtherSaySo) {
  ns1_.start(following(ns2_));
  ns2_.start(following(ns1_));
  EXPECT_THAT(ns1_.send(batch_favouring_dublin(kVisitor)).body.value("error", ""),
              HasSubstr("it does not build the latency map, but follows http://127.0.0.1:8053"));
  EXPECT_TRUE(ns1_.gslbd->wait_for_log("it does not build the latency map"));
}

TEST_F(LatencyInAFleet, TheStatusShowsANodeThatLagsAndASecondBuilder) {
  CANNOT_RUN_UNLESS(have_etcd(), kNoEtcd);
  const EtcdCluster etcd("http://127.0.0.1", 1);
  const auto as = [&](const char* node) {
    return fmt::format("fleet: {{node: {}, etcd: '{}'}}\n", node, etcd.url(0));
  };
  ns1_.start(as("ns1") + kBuildEverySecond);
  ns2_.start(as("ns2") + "latency: {from: 'http://127.0.0.9', token_file: node.token}\n");
  const auto lags = [&] {
    return ns1_.admin.metric(R"(gslbd_fleet_node_latency_map_lags{node="ns2"})");
  };
  ASSERT_TRUE(ns1_.feeds_until(kVisitor, [&] { return lags() == 1; }));
  EXPECT_THAT(must_run(ns1_.gslbctl({"status"})), ::testing::ContainsRegex("ns2 .* none, lags"));

  EXPECT_EQ(ns2_.reload(as("ns2") + following(ns1_)).status, 200);
  EXPECT_TRUE(wait_until([&] { return lags() == 0; }));
  EXPECT_TRUE(come_to_agree());

  const auto warns_of_builders = [&] {
    const std::string warnings = ns1_.api("GET", "/v1/status").body["fleet"]["warnings"].dump();
    return warnings.find("latency map is built on each of ns1, ns2") != std::string::npos;
  };
  EXPECT_FALSE(warns_of_builders());
  EXPECT_EQ(ns2_.reload(as("ns2") + following(ns2_)).status, 200);
  EXPECT_TRUE(wait_until(warns_of_builders));
  EXPECT_EQ(ns2_.reload(as("ns2") + following(ns1_)).status, 200);
  EXPECT_TRUE(wait_until(std::not_fn(warns_of_builders)));
}

}  // namespace
}  // namespace gslb::test::latency_end_to_end_tests
