// The policy through the real reader, Engine and responder. The promises that it shares with the
// other policies are held by their property tests.

#include <gmock/gmock.h>

#include "tests/model/virtual_server.h"

namespace gslb::test::model_tests {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

class LatencyPolicy : public ::testing::Test {
 protected:
  static constexpr const char* kMap = "version 1\nIN west europe\n80.128.1.0/24 east\n";

  // Each has a twin that goes by distance.
  void configure(const std::string& regions = four_regions(""), const std::string& rules = "",
                 const std::string& policy = "latency") const {
    folder_.configure(
        regions +
            fmt::format(
                R"(
latency: {{build: true}}
pools:
  inner: {{policy: {0}, {1}, endpoints: [{2}, {3}]}}
services:
  all.example.com: {{policy: {0}, {1}, endpoints: [{2}, {3}]}}
  all.near.example.com: {{{1}, endpoints: [{2}, {3}]}}
  two.example.com: {{policy: {0}, {1}, endpoints: [{2}]}}
  two.near.example.com: {{{1}, endpoints: [{2}]}}
  nested.example.com: {{policy: failover, endpoints: [{{pool: inner}}]}}
)",
                policy, "probe: {type: tcp}",
                "{region: india, addresses: 127.1.0.1}, {region: europe, addresses: 127.1.1.1}",
                "{region: east, addresses: 127.1.2.1}, {region: west, addresses: 127.1.3.1}"),
        rules);
  }

  // As in "127.1.3.1/11".
  static std::string answer(const VirtualServer& server, const std::string& name,
                            std::string_view block, int index = 0) {
    const steering::Decision decision = server.decide(name + ".example.com", block, index);
    return fmt::format("{}/{}", decision.addresses.front().to_string(), decision.scope);
  }

  ConfigFolder folder_;
};

TEST_F(LatencyPolicy, IsNearestWithoutAMapAndForClientsThatItDoesNotKnow) {
  configure();
  VirtualServer server(folder_);
  const auto expect_as_nearest = [&](std::initializer_list<const char*> blocks) {
    for (const std::string name : {"all", "two"}) {
      for (const char* block : blocks) {
        EXPECT_EQ(answer(server, name, block), answer(server, name + ".near", block)) << block;
      }
    }
  };
  expect_as_nearest({kMumbai, kBerlin, kBoston, "10.0.0.0"});
  server.follow(kMap);
  expect_as_nearest({kBoston, "10.0.0.0"});
  server.set_failing({"127.1.2.1"});
  expect_as_nearest({kBoston, "10.0.0.0"});
  server.follow("");
  expect_as_nearest({kMumbai, kBerlin});
}

TEST_F(LatencyPolicy, ReplacesOnlyTheOrderByDistance) {
  configure();
  VirtualServer server(folder_);
  const std::string by_distance = answer(server, "all.near", kBerlin, 1);
  server.follow(kMap);
  EXPECT_EQ(answer(server, "all.near", kBerlin, 1), by_distance);
  EXPECT_EQ(answer(server, "all", kBerlin, 1), "127.1.2.1/24");
  EXPECT_EQ(answer(server, "nested", kBerlin, 1), "127.1.2.1/24");
  EXPECT_EQ(answer(server, "all", kBerlin, 2), "127.1.1.1/23");
  EXPECT_EQ(answer(server, "two", kBerlin, 1), answer(server, "two", kBerlin, 200))
      << "a region that it lacks narrows no scope";

  const auto for_mumbai = [&] { return server.spread("all.example.com", kMumbai); };
  EXPECT_THAT(for_mumbai(), ElementsAre(Pair("west", 250)));
  server.set_failing({"127.1.3.1"});
  EXPECT_THAT(for_mumbai(), ElementsAre(Pair("europe", 250)));
  server.drain({.region = "europe"});
  EXPECT_THAT(for_mumbai(), ElementsAre(Pair("india", 250)));
}

TEST_F(LatencyPolicy, RulesComeFirst) {
  configure(four_regions(""),
            "countries: {IN: {regions: [india, europe], strict: true}, DE: india}");
  VirtualServer server(folder_);
  server.follow(kMap);
  EXPECT_THAT(answer(server, "all", kMumbai), HasSubstr("127.1.0.1"));
  EXPECT_THAT(answer(server, "all", kBerlin, 1), HasSubstr("127.1.0.1"));
  server.set_failing({"127.1.0.1"});
  EXPECT_THAT(answer(server, "all", kMumbai), HasSubstr("127.1.1.1"));
  EXPECT_EQ(answer(server, "all", kBerlin, 1), "127.1.2.1/24");
}

TEST_F(LatencyPolicy, OrdersASubnetThatNothingLocates) {
  configure();
  VirtualServer server(folder_);
  server.follow("version 1\n10.1.0.0/16 west india");
  EXPECT_EQ(answer(server, "all", "10.1.0.0"), "127.1.3.1/16");
  server.set_failing({"127.1.3.1"});
  EXPECT_EQ(answer(server, "all", "10.1.0.0"), "127.1.0.1/16");
}

TEST_F(LatencyPolicy, TheMapOutlastsReloads) {
  configure(four_regions(""), "", "nearest");
  VirtualServer server(folder_);
  server.follow(kMap);
  EXPECT_THAT(answer(server, "all", kMumbai), HasSubstr("127.1.0.1"));

  configure();
  ASSERT_EQ(server.reload(), "");
  EXPECT_THAT(answer(server, "all", kMumbai), HasSubstr("127.1.3.1"));
  configure(
      "regions: {west: {location: [45, -119]}, north: {location: [59, 18]}, india: {location: [19, "
      "72]}, east: {location: [38, -77]}, europe: {location: [53, -6]}}\n");
  ASSERT_EQ(server.reload(), "");
  EXPECT_THAT(answer(server, "all", kMumbai), HasSubstr("127.1.3.1"));
  EXPECT_THAT(answer(server, "two", kMumbai), HasSubstr("127.1.1.1"));
}

}  // namespace
}  // namespace gslb::test::model_tests
