// Force-ups, push checks and held failovers on one server, through gslbctl and the API.

#include <filesystem>
#include <set>

#include "tests/end_to_end/administered.h"
#include "tests/support/manual.h"
#include "tests/support/paths.h"

namespace gslb::test::end_to_end_tests {
namespace {

using nlohmann::json;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

class Orders : public Administered {
 protected:
  static constexpr const char* kPreamble = R"(
listen: 127.0.0.53
workers: 1
admin: {}
zones: {gslb.example.com: {nameservers: ns.example.com}}
regions: {us-east-1: {location: [39, -77]}, eu-west-1: {location: [53, -6]}})";
  static constexpr const char* kTcpProbe =
      "{type: tcp, port: 8080, interval: 50ms, timeout: 5s, cooldown: 50ms, max_cooldown: 50ms}";

  // us-east-1 is the primary, and eu-west-1 its standby.
  void serve(std::string_view failback, std::string_view primary_probe = kTcpProbe) {
    config_ = fmt::format(R"({}
services:
  {}:
    policy: failover
    failback: {}
    endpoints:
      - {{region: us-east-1, addresses: {}, probe: {}}}
      - {{region: eu-west-1, addresses: {}, probe: {}}}
)",
                          kPreamble, kApp, failback, kUsEast, primary_probe, kEuWest, kTcpProbe);
    gslbd_.emplace(folder_, config_);
  }

  void restart() {
    gslbd_->stop();
    gslbd_.emplace(folder_, config_);
  }

  [[nodiscard]] Finished ctl(Command arguments) const {
    arguments.insert(arguments.begin(), {program_path("gslbctl"), "-c", gslbd_->config_path()});
    return run(arguments);
  }
  [[nodiscard]] json primary() const { return status()["services"][0]["endpoints"][0]; }
  [[nodiscard]] bool primary_comes_to_be(const std::string& health) const {
    return wait_until([&] { return primary()["health"] == health; });
  }
  [[nodiscard]] JsonOutcome push(const std::string& body) const {
    return api("PUT", "/v1/checks/orders", body);
  }

  std::string config_;
};

TEST_F(Orders, AForceUpOverrulesProbesThroughARestartUntilItIsLifted) {
  close_region(kUsEast);
  serve("auto");
  ASSERT_EQ(answer_for(kBoston), kEuWest);
  EXPECT_EQ(ctl({"force-up", "us-east-1"}).status, 2);
  EXPECT_THAT(ctl({"force-up", "us-east-1", "--for", "1h", "--reason", "bad probe"}).out,
              HasSubstr("To lift it: gslbctl unforce --id "));
  EXPECT_TRUE(comes_to_get(kBoston, kUsEast));

  restart();
  EXPECT_EQ(answer_for(kBoston), kUsEast);
  EXPECT_THAT(drains(), IsEmpty());
  EXPECT_THAT(api("GET", "/v1/force-ups").body["force_ups"], SizeIs(1));
  EXPECT_EQ(admin_.metric(R"(gslbd_region_force_ups{region="us-east-1"})"), 1);
  EXPECT_THAT(ctl({"status"}).out, AllOf(HasSubstr("forced up"), HasSubstr("bad probe")));
  EXPECT_EQ(ctl({"undrain", "us-east-1"}).status, 1);

  EXPECT_THAT(ctl({"unforce", "us-east-1"}).out, HasSubstr("Lifted force-up"));
  EXPECT_TRUE(comes_to_get(kBoston, kEuWest));
  EXPECT_THAT(history_of("force_up_lifted"), SizeIs(1));
}

TEST_F(Orders, AForceUpMustEndAndDoes) {
  close_region(kUsEast);
  serve("auto");
  const auto force = [&](const char* body) { return api("POST", "/v1/force-ups", body); };
  EXPECT_THAT(force(R"({"region": "us-east-1"})"), HasError("for is required"));
  EXPECT_THAT(force(R"({"region": "us-east-1", "for": "31d"})"), HasError("at most 30d"));
  EXPECT_THAT(force(R"({"region": "us-east-1", "for": 9, "percent": 5})"), HasError("unknown key"));
  EXPECT_THAT(force(R"({"region": "us-east-2", "for": 9})"), HasError("did you mean"));
  EXPECT_EQ(force(R"({"region": "us-east-1", "for": "100ms"})").status, 201);
  EXPECT_TRUE(wait_until([&] { return history_of("force_up_expired").size() == 1; }));
  EXPECT_EQ(answer_for(kBoston), kEuWest);
}

TEST_F(Orders, APushedReportDecidesAndOutlastsARestart) {
  serve("auto", "{type: push, name: orders, expires: 1h}");
  EXPECT_EQ(primary()["health"], "unprobed");
  EXPECT_THAT(push("{}"), HasError("healthy is required"));
  EXPECT_THAT(push(R"({"healthy": "maybe"})"), HasError("true or false"));
  EXPECT_EQ(api("PUT", "/v1/checks/other", R"({"healthy": true})").status, 404);

  EXPECT_EQ(push(R"({"healthy": true})").status, 200);
  EXPECT_TRUE(comes_to_get(kBoston, kUsEast));
  EXPECT_EQ(push(R"({"healthy": false, "reason": "40 s behind"})").status, 200);
  EXPECT_TRUE(comes_to_get(kBoston, kEuWest));
  restart();
  EXPECT_EQ(primary()["reason"], "check orders is unhealthy: 40 s behind");
  EXPECT_EQ(status()["pushed_checks"][0]["healthy"], false);
  EXPECT_TRUE(admin_.metric(R"(gslbd_check_age_seconds{check="orders"})"));
}

TEST_F(Orders, AFailoverIsHeldThroughACrashAndAReplacementUntilFailback) {
  serve("manual");
  EXPECT_THAT(ctl({"failback", kApp}).err, HasSubstr("has no held failover"));
  close_region(kUsEast);
  // The history is read from the disk, where it is written with the hold.
  ASSERT_TRUE(wait_until([&] { return history_of("failover_held").size() == 1; }));
  EXPECT_THAT(ctl({"failback", kApp}).err, HasSubstr("us-east-1 is not up"));
  gslbd_->crash();

  open_region(kUsEast);
  gslbd_.emplace(folder_, config_);
  ASSERT_TRUE(primary_comes_to_be("up"));
  EXPECT_EQ(answer_for(kBoston), kEuWest);
  const Gslbd successor(folder_, config_, {"--replace"});
  ASSERT_EQ(gslbd_->process().wait(), 0);
  EXPECT_EQ(answer_for(kBoston), kEuWest);
  EXPECT_THAT(ctl({"status"}).out, AllOf(HasSubstr("held, up"), HasSubstr("on gslbctl failback")));
  EXPECT_EQ(admin_.metric(fmt::format(R"(gslbd_service_awaits_failback{{service="{}"}})", kApp)),
            1);

  EXPECT_EQ(api("POST", "/v1/services/App.gslb.example.com./failback").status, 200);
  EXPECT_TRUE(comes_to_get(kBoston, kUsEast));
  EXPECT_THAT(status()["holds"], IsEmpty());
  EXPECT_THAT(history_of("failback"), SizeIs(1));
}

TEST_F(Orders, NestedPoolsAndSeveralProbesAreEachShownOnce) {
  close_region(kEuWest);
  gslbd_.emplace(folder_, fmt::format(R"({0}
pools:
  pair:
    policy: weighted
    min_healthy: 2
    probe: [{{type: tcp, port: 8080}}, {{type: icmp}}, {{type: tcp, port: 8080, fall: 1}}]
    endpoints: [{{region: us-east-1, addresses: {1}}}, {{region: eu-west-1, addresses: {2}}}]
services:
  {3}:
    policy: failover
    endpoints: [{{pool: pair}}, {{region: us-east-1, name: sorry, addresses: 127.0.0.9}}]
  db.gslb.example.com:
    policy: failover
    exclusive: true
    endpoints: [{{region: us-east-1, addresses: {1}}}, {{region: eu-west-1, addresses: {2}}}]
)",
                                      kPreamble, kUsEast, kEuWest, kApp));
  EXPECT_EQ(primary()["name"], "pair/us-east-1");
  EXPECT_EQ(primary()["reason"], "its pool has fewer up than min_healthy");
  EXPECT_EQ(primary()["checks"][1]["probe"], "icmp");
  EXPECT_EQ(status()["services"][0]["endpoints"][1]["reason"],
            "tcp-1: connection refused; tcp-3: connection refused");
  const std::vector<std::string> series =
      matches_in(admin_.call("GET", "/metrics").body, R"(\n(\w+\{[^}]*\}) )");
  EXPECT_THAT(series, ::testing::Contains(HasSubstr(R"(probe="tcp-3")")));
  EXPECT_EQ(std::set(series.begin(), series.end()).size(), series.size());

  EXPECT_THAT(ctl({"drain", "us-east-1", "--percent", "30"}).out,
              HasSubstr("so it does not move db.gslb.example.com"));
  EXPECT_EQ(drains()[0]["leaves_alone"], json({"db.gslb.example.com"}));
  EXPECT_THAT(ctl({"status"}).out,
              AllOf(HasSubstr("leaves the exclusive db.gslb.example.com alone"),
                    HasSubstr("up, pool down")));
  EXPECT_THAT(ctl({"force-up", "eu-west-1", "--for", "1h", "--local"}).out,
              HasSubstr("may disagree on the exclusive db.gslb.example.com"));

  EXPECT_EQ(ctl({"drain", "us-east-1", "--service", kApp, "--endpoint", "pair"}).status, 0);
  EXPECT_EQ(primary()["state"], "drained");
  EXPECT_TRUE(comes_to_get(kBoston, kEuWest));
}

TEST_F(Orders, AFailoverIsHeldEvenIfTheStoreIsDamaged) {
  std::filesystem::create_directory(folder_.path("state"));
  folder_.write("state/state.db", std::string(4096, 'x'));
  serve("manual");
  close_region(kUsEast);
  ASSERT_TRUE(wait_until([&] { return status()["holds"].size() == 1; }));
  open_region(kUsEast);
  ASSERT_TRUE(primary_comes_to_be("up"));
  EXPECT_EQ(answer_for(kBoston), kEuWest);

  std::filesystem::remove(folder_.path("state/state.db"));
  EXPECT_EQ(ctl({"failback", kApp}).status, 0);
  EXPECT_TRUE(comes_to_get(kBoston, kUsEast));
}

}  // namespace
}  // namespace gslb::test::end_to_end_tests
