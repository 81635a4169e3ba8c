#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "server/steering/endpoint_health.h"
#include "tests/model/virtual_server.h"

namespace gslb::test::model_tests {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::Gt;
using ::testing::Lt;
using ::testing::Pair;

constexpr const char* kApp = "app.example.com";
constexpr const char* kOthers =
    "{region: europe, addresses: 127.1.1.1}, {region: east, addresses: 127.1.2.1},"
    " {region: west, addresses: 127.1.3.1}";

std::string app_with(std::string_view endpoints, std::string_view keys = "") {
  return fmt::format("{}services:\n  {}: {{probe: {{}}, endpoints: [{}], {}}}\n", four_regions(),
                     kApp, endpoints, keys);
}

std::string app_in_india(std::string_view addresses = "127.1.0.1") {
  return app_with(fmt::format("{{region: india, addresses: [{}]}}, {}", addresses, kOthers));
}

auto all_go_to(const char* endpoint) { return ElementsAre(Pair(endpoint, 250)); }

class SteeringStateTest : public ::testing::Test {
 protected:
  VirtualServer start(std::string_view text, std::set<std::string> failing = {}) {
    folder_.configure(text);
    return {folder_, std::move(failing)};
  }
  void change(VirtualServer& server, std::string_view text) {
    folder_.configure(text);
    ASSERT_EQ(server.reload(), "");
  }

  ConfigFolder folder_;
};

TEST_F(SteeringStateTest, ASpreadAndASlowStartOutlastARestart) {
  VirtualServer server = start(app_in_india());
  server.set_failing({"127.1.0.1"});
  const auto spread = server.spread(kApp, kMumbai);
  EXPECT_THAT(spread,
              ElementsAre(Pair("east", Gt(60)), Pair("europe", Gt(60)), Pair("west", Gt(60))));
  server.restart();
  EXPECT_EQ(server.spread(kApp, kMumbai), spread);

  server.set_failing({});
  const auto warming = server.spread(kApp, kMumbai);
  EXPECT_THAT(warming.at("india"), AllOf(Gt(10), Lt(50)));
  server.restart();
  EXPECT_EQ(server.spread(kApp, kMumbai), warming);
  server.pass(2min);
  EXPECT_THAT(server.spread(kApp, kMumbai), all_go_to("india"));
}

TEST_F(SteeringStateTest, TheSlowStartAfterADrainOutlastsARestart) {
  VirtualServer server = start(app_in_india());
  server.drain({.region = "india"});
  server.pass(1min);
  server.lift_drains();
  const auto warming = server.spread(kApp, kMumbai);
  EXPECT_THAT(warming, ElementsAre(Pair("europe", Gt(200)), Pair("india", Gt(10))));
  server.restart();
  EXPECT_EQ(server.spread(kApp, kMumbai), warming);
}

TEST_F(SteeringStateTest, ASlowStartEndsWhenThePoolFallsShortOfItsMinimum) {
  VirtualServer server = start(app_with(
      fmt::format("{{region: india, addresses: 127.1.0.1}}, {}", kOthers), "min_healthy: 3"));
  server.set_failing({"127.1.0.1"});
  server.set_failing({});
  ASSERT_THAT(server.spread(kApp, kMumbai).at("india"), Lt(50));
  server.set_failing({"127.1.2.1", "127.1.3.1"});
  EXPECT_THAT(server.spread(kApp, kMumbai), all_go_to("india"));
}

TEST_F(SteeringStateTest, ARestartKnowsTimeoutsFromRefusals) {
  VirtualServer server = start(app_in_india());
  server.hanging = {"127.1.0.1"};
  server.set_failing({"127.1.0.1", "127.1.1.1"});
  const auto times_out = [&](model::EndpointId id) {
    const model::Pool& pool = *server.catalog().model->find_service(kApp)->pool;
    return steering::EndpointHealth(server.engine().health(), pool, id, Family::kIpv4, false)
        .times_out();
  };
  server.restart();
  EXPECT_TRUE(times_out(0));
  EXPECT_FALSE(times_out(1));

  // What one probe has met says nothing of another.
  std::string text = app_in_india();
  folder_.configure(text.replace(text.find("probe: {}"), 9, "probe: {port: 81}"));
  server.restart();
  EXPECT_FALSE(times_out(0));
}

TEST_F(SteeringStateTest, ARegionThatDiesWhileDrainedSpreadsNobody) {
  VirtualServer server = start(app_in_india());
  server.drain({.region = "india"});
  server.set_failing({"127.1.0.1"});
  EXPECT_THAT(server.spread(kApp, kMumbai), all_go_to("europe"));
  server.lift_drains();
  EXPECT_THAT(server.spread(kApp, kMumbai), all_go_to("europe"));
}

TEST_F(SteeringStateTest, AStandbyTakesWhatAPartialDrainTurnsAwayUnderEveryPolicy) {
  for (const char* policy : {"failover", "nearest", "weighted"}) {
    SCOPED_TRACE(policy);
    VirtualServer server = start(app_with(
        "{region: india, addresses: 127.1.0.1}, {region: west, addresses: 127.1.3.1, weight: 0}",
        fmt::format("policy: {}", policy)));
    server.drain({.region = "india", .ramp = 100s});
    int moved = 0;
    for (int step = 1; step <= 10; ++step) {
      server.pass(10s);
      const int before = std::exchange(moved, server.spread(kApp, kMumbai)["west"]);
      EXPECT_THAT(moved - before, AllOf(Gt(10), Lt(45))) << "step " << step;
      EXPECT_EQ(server.decide(kApp, kMumbai).scope, step < 10 ? 24 : 0);
    }
    EXPECT_EQ(moved, 250);
  }
}

TEST_F(SteeringStateTest, APartialDrainPrefersALocalStandbyAndNeverUsesADeadOne) {
  VirtualServer server =
      start(app_with(fmt::format("{{region: india, addresses: 127.1.0.1}}, {}, "
                                 "{{region: india, name: spare, addresses: 127.1.0.2, weight: 0}}",
                                 kOthers)));
  server.drain({.region = "india", .service = kApp, .endpoint = "india", .percent = 50});
  EXPECT_THAT(server.spread(kApp, kMumbai),
              ElementsAre(Pair("india", Gt(100)), Pair("spare", Gt(100))));
  server.set_failing({"127.1.0.2"});
  EXPECT_THAT(server.spread(kApp, kMumbai),
              ElementsAre(Pair("europe", Gt(100)), Pair("india", Gt(100))));
}

TEST_F(SteeringStateTest, ClientsUnderAStrictRuleAreAllDownAndTheirRegionIsRetriedAtOnce) {
  VirtualServer server = start(
      app_with(fmt::format("{{region: india, addresses: 127.1.0.1}}, {}", kOthers),
               "all_down: servfail, geo: {countries: {DE: {regions: europe, strict: true}}}"));
  const auto is_all_down = [&] { return server.engine().table()->routes[0]->is_all_down(); };
  server.set_failing({"127.1.1.1"});
  server.pass(5min);
  EXPECT_THAT(server.spread(kApp, kBerlin), all_go_to("SERVFAIL"));
  EXPECT_TRUE(is_all_down());
  EXPECT_EQ(
      std::ranges::count(server.notices, steering::Notice::Kind::kAllDown, &steering::Notice::kind),
      1);

  server.failing = {};
  server.pass(3s);
  EXPECT_THAT(server.spread(kApp, kBerlin), all_go_to("europe"));
  EXPECT_FALSE(is_all_down());
}

TEST_F(SteeringStateTest, AnUnreachableIpv6AddressLeavesTheSlowStartOfIpv4Alone) {
  VirtualServer server = start(app_in_india("127.1.0.1, 'fd00::1'"), {"fd00::1"});
  server.set_failing({"fd00::1", "127.1.0.1"});
  server.set_failing({"fd00::1"});
  EXPECT_THAT(server.spread(kApp, kMumbai).at("india"), Lt(50));
}

TEST_F(SteeringStateTest, AnAddedEndpointStartsSlowly) {
  VirtualServer server = start(app_with(kOthers));
  change(server, app_in_india());
  EXPECT_THAT(server.spread(kApp, kMumbai),
              ElementsAre(Pair("europe", Gt(200)), Pair("india", Gt(10))));
  server.restart();
  EXPECT_THAT(server.spread(kApp, kMumbai).at("india"), Lt(50));
  server.pass(2min);
  EXPECT_THAT(server.spread(kApp, kMumbai), all_go_to("india"));
}

TEST_F(SteeringStateTest, AnEndpointThatIsAddedAcrossARestartStartsSlowlyOnce) {
  VirtualServer server = start(app_with(kOthers));
  folder_.configure(app_in_india());
  server.restart();
  server.pass(1s);
  EXPECT_THAT(server.spread(kApp, kMumbai),
              ElementsAre(Pair("europe", Gt(200)), Pair("india", Gt(10))));
  server.pass(2min);
  server.restart();
  EXPECT_THAT(server.spread(kApp, kMumbai), all_go_to("india"));

  folder_.configure(
      app_with(fmt::format("{{region: india, name: green, addresses: 127.1.0.3}}, {}", kOthers)));
  server.restart();
  server.pass(1s);
  EXPECT_THAT(server.spread(kApp, kMumbai), all_go_to("green")) << "it has only been renamed";
}

TEST_F(SteeringStateTest, ALineupThatTheReleaseLeftBehindStartsNothingSlowly) {
  VirtualServer server = start(app_with(kOthers));
  const steering::EngineMemory old = server.engine().state(server.now()).remember();
  change(server, app_in_india());
  steering::EngineMemory memory = server.engine().state(server.now()).remember();
  memory.records = old.records;
  memory.lineups = old.lineups;
  memory.pool_lineups = old.pool_lineups;
  const steering::Engine next(server.catalog().model, /*seed=*/1, server.now(), memory);
  EXPECT_THAT(next.health().of(*next.model().find_service(kApp)->pool).arrivals, ElementsAre());
}

TEST_F(SteeringStateTest, AStagedReloadServesTheOldModelWithNewHealthUntilItIsCommitted) {
  VirtualServer server = start(app_in_india());
  folder_.configure(app_in_india() +
                    "  new.example.com: {probe: {}, endpoints: "
                    "{region: west, addresses: 127.1.3.9}}\n");
  server.stage_reload();
  server.set_failing({"127.1.0.1"});
  server.drain({.region = "europe"});
  server.pass(10min);
  EXPECT_THAT(server.spread(kApp, kMumbai), all_go_to("east"));
  EXPECT_EQ(server.engine().model().find_service("new.example.com"), nullptr);
  EXPECT_EQ(server.probes["127.1.3.9"], 0);

  server.notices.clear();
  const auto probed = server.probes;
  server.commit_reload();
  EXPECT_THAT(server.spread(kApp, kMumbai), all_go_to("east"));
  EXPECT_THAT(server.spread("new.example.com", kMumbai), all_go_to("west"));
  EXPECT_EQ(std::exchange(server.probes["127.1.3.9"], 0), 1);
  EXPECT_EQ(server.probes, probed) << "the others keep to their turns";
  EXPECT_THAT(server.notices, ElementsAre()) << "nothing is said twice, and no probe is late";
}

TEST_F(SteeringStateTest, ANewAddressOrNameIsNeitherALossNorAnArrival) {
  VirtualServer server = start(app_in_india());
  change(server, app_in_india("127.1.0.2"));
  EXPECT_THAT(server.spread(kApp, kMumbai), all_go_to("india"));
  change(server, app_with(fmt::format("{{region: india, name: green, addresses: 127.1.0.3}}, {}",
                                      kOthers)));
  EXPECT_THAT(server.spread(kApp, kMumbai), all_go_to("green"));
  EXPECT_EQ(server.engine().loads().moves().size(), 0);

  server.drain({.region = "india"});
  EXPECT_THAT(server.spread(kApp, kMumbai), all_go_to("europe")) << "no spread is under way";
}

TEST_F(SteeringStateTest, ADeadRegionThatIsGivenAnotherAddressComesBackSlowly) {
  VirtualServer server = start(app_in_india());
  server.set_failing({"127.1.0.1"});
  change(server, app_in_india("127.1.0.2"));
  EXPECT_THAT(server.spread(kApp, kMumbai).at("india"), Lt(50));
}

TEST_F(SteeringStateTest, ASlowStartOutlastsARestartWithAnotherAddress) {
  VirtualServer server = start(app_in_india());
  server.set_failing({"127.1.0.1"});
  server.set_failing({});
  folder_.configure(app_in_india("127.1.0.2"));
  server.restart();
  server.pass(1s);
  EXPECT_THAT(server.spread(kApp, kMumbai).at("india"), Lt(50));
}

TEST_F(SteeringStateTest, OtherServicesRegionsAndRulesDoNotNarrowAScope) {
  const std::string endpoints =
      "{region: india, addresses: 127.1.0.1}, {region: east, addresses: 127.1.2.1}";
  const std::string regions = four_regions("");
  VirtualServer server = start(fmt::format(
      "{}  berlin: {{location: [52.5, 13.4]}}\n  paris: {{location: [48.9, 2.4]}}\nservices:\n"
      "  {}: {{endpoints: [{{region: west, addresses: 127.1.3.1}}, {{region: europe, addresses: "
      "127.1.1.1}}]}}\n  other.example.com: {{endpoints: [{}], geo: {{countries: {{FR: east}}}}}}",
      regions, kApp, endpoints));
  EXPECT_EQ(server.decide(kApp, kBerlin).scope, 11) << "Berlin and Paris lie side by side";
  EXPECT_EQ(server.decide("other.example.com", kBerlin).scope, 12);
}

}  // namespace
}  // namespace gslb::test::model_tests
