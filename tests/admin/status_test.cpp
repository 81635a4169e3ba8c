#include <gmock/gmock.h>

#include "server/admin/metrics.h"
#include "server/insight/explain_steering.h"
#include "tests/admin/watched.h"

namespace gslb::test::admin_tests {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

const std::set<std::string> kIndiasAddresses{"192.0.2.2", "2001:db8::2"};

TEST(StatusOfHealth, AnEndpointIsFailingSinceItsFirstFailedProbe) {
  Watched server;
  server.pass(10min);
  server.failing = {"192.0.2.2"};
  const Time limit = server.now() + 1min;
  while (server.endpoint(kIndia)["state"] == "up" && server.now() < limit) server.pass(250ms);
  const Time first_failure = server.now();
  ASSERT_EQ(server.endpoint(kIndia)["state"], "failing");
  while (server.endpoint(kIndia)["state"] == "failing" && server.now() < limit) {
    EXPECT_EQ(server.endpoint(kIndia)["since"], admin::time_json(first_failure));
    server.pass(250ms);
  }
  EXPECT_EQ(server.endpoint(kIndia)["since"], admin::time_json(server.now())) << "it is degraded";
}

TEST(StatusOfDrains, AnEndpointWarmsUpAfterAnUndrainAndIsNotDrained) {
  for (const double percent : {90, 100}) {
    Watched server;
    server.drain({.region = "in", .percent = percent});
    EXPECT_DOUBLE_EQ(server.endpoint(kIndia)["drained_percent"], percent);
    EXPECT_EQ(server.endpoint(kIndia)["slow_start"], nullptr);
    server.send(steering::DrainsChanged{});
    server.pass(30s);
    EXPECT_EQ(server.endpoint(kIndia)["drained_percent"], 0);
    EXPECT_NEAR(server.endpoint(kIndia)["slow_start"], 0.35, 0.01);
    EXPECT_NEAR(server.region(kIndia)["intake"], 0.35, 0.01);
    EXPECT_THAT(metrics_text(server.view()),
                HasSubstr(R"(drained_ratio{service="app.example.com",region="in",endpoint="in"} 0)"
                          "\n"));
    server.pass(2min);
    EXPECT_EQ(server.endpoint(kIndia)["slow_start"], nullptr);
  }
}

TEST(StatusOfDrains, ARegionSaysHowMuchIsDrainedAndWhatItStillTakes) {
  Watched server;
  server.drain({.region = "in", .percent = 90});
  EXPECT_NEAR(server.region(kIndia)["drained_percent"], 90, 1e-9);
  EXPECT_NEAR(server.region(kIndia)["intake"], 0.1, 1e-9);

  server.drain({.region = "us", .service = "api.example.com"});
  EXPECT_EQ(server.region(kUs)["health"], "up");
  EXPECT_EQ(server.region(kUs)["drained_percent"], 50);
  EXPECT_EQ(server.region(kUs)["intake"], 0.5);
}

TEST(StatusOfDrains, ADrainDoesNotHideADeath) {
  Watched server;
  server.drain({.region = "in", .reason = "rewiring", .actor = "ann"});
  server.failing = kIndiasAddresses;
  server.pass(30s);
  EXPECT_EQ(server.region(kIndia)["state"], "drained");
  EXPECT_EQ(server.region(kIndia)["health"], "down");
  EXPECT_EQ(server.region(kIndia)["intake"], nullptr);
  EXPECT_EQ(server.endpoint(kIndia)["reason"],
            "drained by ann: rewiring; also 192.0.2.2: refused; 2001:db8::2: refused");
}

TEST(StatusOfLoad, SaysWhenNoRegionThatServesHasRoom) {
  Watched server;
  for (const char* region : {"us", "in"}) server.report(region, 1.4);
  EXPECT_EQ(server.region(kUs)["overloaded"], true);
  EXPECT_EQ(server.status()["all_overloaded"], false) << "eu has not reported";
  server.report("eu", 1.4);
  EXPECT_EQ(server.status()["all_overloaded"], true);
  EXPECT_EQ(server.region(kEurope)["restraint"]["reason"], "all_over_capacity");
  server.report("eu", 0.9);
  EXPECT_EQ(server.status()["all_overloaded"], false);
  server.drain({.region = "eu"});
  EXPECT_EQ(server.status()["all_overloaded"], true);
  server.pass(1min);
  EXPECT_EQ(server.status()["all_overloaded"], false) << "the feeds are stale";
}

TEST(StatusOfLoad, NamesADistrustedFeedAsTheMetricsDo) {
  Watched server;
  server.report("eu", 80);
  EXPECT_EQ(server.region(kEurope)["restraint"]["reason"], "distrusted_feed");
  EXPECT_EQ(server.region(kUs)["restraint"], nullptr);
  const std::string metrics = metrics_text(server.view());
  for (const char* series : {R"(restraint{region="eu",reason="distrusted_feed"} 1)",
                             R"(restraint{region="eu",reason="lump"} 0)",
                             R"(restraint{region="us",reason="distrusted_feed"} 0)"}) {
    EXPECT_NE(metrics.find(series), std::string::npos) << series;
  }
}

TEST(StatusOfLoad, NamesACascadeAsTheMetricsAndExplainDo) {
  Watched server;
  for (const model::Endpoint& endpoint : server.engine().model().services[0].pool->endpoints) {
    if (endpoint.region == kEurope) continue;
    for (const IpAddress& address : endpoint.addresses) server.hanging.insert(address.to_string());
  }
  for (int round = 0; round < 6; ++round) {
    for (const char* region : {"us", "in"}) server.report(region, 1.6);
    server.report("eu", 0.93);
    server.pass(2s);
  }
  EXPECT_EQ(server.region(kIndia)["health"], "down");
  EXPECT_EQ(server.region(kIndia)["restraint"]["reason"], "cascade");
  EXPECT_THAT(metrics_text(server.view()),
              HasSubstr(R"(restraint{region="in",reason="cascade"} 1)"));

  // A client that is located nowhere goes by the listed order.
  const insight::ServerState state(server.catalog(), server.engine().state(server.now()));
  const nlohmann::json why = insight::explain_steering(state, 0, Family::kIpv4, {}, nullptr);
  EXPECT_EQ(why["region"], "us");
  EXPECT_EQ(why["method"], "excess");
  EXPECT_EQ(why["ranking"][0]["obstacle"], "down");
  const std::string advice(steering::advice_on(steering::Restraint::kCascade));
  EXPECT_THAT(why["reason"].get<std::string>(),
              testing::AllOf(HasSubstr("the smallest that is swamped"), HasSubstr(advice)));
}

TEST(StatusOfErrors, FollowsABrownOutIntoAnEjection) {
  Watched server;
  EXPECT_EQ(server.region(kUs)["error_ratio"], nullptr);
  EXPECT_EQ(server.region(kUs)["error_threshold"], 0.5);
  const struct {
    double errors;
    bool brown_out;
    const char* state;
  } reports[] = {{1, false, "up"}, {25, true, "up"}, {75, true, "up"}, {75, false, "ejected"}};
  for (const auto& [errors, brown_out, state] : reports) {
    server.report("us", 0.5, errors);
    EXPECT_EQ(server.region(kUs)["error_ratio"], errors / 100);
    EXPECT_EQ(server.region(kUs)["brown_out"], brown_out) << errors;
    EXPECT_EQ(server.region(kUs)["state"], state);
    EXPECT_THAT(
        metrics_text(server.view()),
        HasSubstr(fmt::format("gslbd_region_error_ratio{{region=\"us\"}} {}\n", errors / 100)));
  }
}

TEST(StatusOfErrors, GivesNoRatioThatIsNotBeingJudged) {
  Watched server;
  for (const char* region : {"us", "in"}) server.report(region, 0.5, 25);
  server.drain({.region = "us"});
  EXPECT_EQ(server.region(kUs)["error_ratio"], nullptr);
  EXPECT_EQ(server.region(kIndia)["error_ratio"], 0.25);
  server.pass(1min);
  EXPECT_EQ(server.region(kIndia)["brown_out"], false);
  EXPECT_THAT(metrics_text(server.view()), Not(HasSubstr("gslbd_region_error_ratio{")));
}

TEST(StatusOfShares, ReachBackForEnoughAnswersAndNoFurther) {
  const Watched server;
  admin::ServerView view = server.view();
  const auto step = [&](uint64_t in_us, uint64_t in_india) {
    server.count_answers(kUs, in_us);
    server.count_answers(kIndia, in_india);
    view.trends.sample(server.engine(), *view.answers, view.now += admin::Trends::kStep);
  };
  const auto share_of_us = [&] {
    return status_json(view)["recent"]["regions"][kUs]["share"].back();
  };
  const auto window = [&] { return status_json(view)["recent"]["share_window_s"].back(); };

  for (uint64_t turn = 0; turn < 100; ++turn) step(turn % 2, 1 - turn % 2);
  EXPECT_EQ(share_of_us(), 0.5);
  EXPECT_EQ(window(), 300);
  step(0, 0);
  EXPECT_NEAR(share_of_us(), 0.5, 0.02);
  step(0, 1000);
  EXPECT_EQ(share_of_us(), 0);
  EXPECT_EQ(window(), 5);
  for (int turn = 0; turn < 60; ++turn) step(0, 0);
  EXPECT_EQ(share_of_us(), nullptr);
}

}  // namespace
}  // namespace gslb::test::admin_tests
