#include <regex>
#include <set>

#include "base/text.h"
#include "tests/end_to_end/administered.h"
#include "tests/support/must.h"
#include "tests/support/paths.h"

namespace gslb::test::end_to_end_tests {
namespace {

using ::testing::HasSubstr;
using Watching = Administered;

// Mumbai's load is pushed, and the others have no feed.
std::string with_pushed_load(std::string config) {
  return config.insert(config.find("72.9]") + 5, ", load: {interval: 1h}");
}

TEST_F(Watching, StatusSaysWhatIsDownSinceWhenAndWhy) {
  start_with_api();
  EXPECT_EQ(mumbai_region()["state"], "up");
  const nlohmann::json up_since = mumbai_endpoint()["since"];
  region(kApSouth).set_health(MockHealth::kFailing);
  ASSERT_TRUE(comes_to_get(kMumbai, kEuWest));

  const nlohmann::json endpoint = mumbai_endpoint();
  EXPECT_EQ(endpoint["state"], "down");
  EXPECT_EQ(endpoint["reason"], "HTTP 503");
  EXPECT_GT(endpoint["since"], up_since);
  EXPECT_EQ(mumbai_region()["endpoints_serving"], 0);
  EXPECT_EQ(history_of("endpoint_down").at(0)["region"], "ap-south-1");
  EXPECT_THAT(api("GET", "/v1/history?region=eu-west-1").body["history"], ::testing::IsEmpty());
  EXPECT_EQ(api("GET", "/v1/history?since=1h&limit=1").body["history"].size(), 1U);
  EXPECT_EQ(api("GET", "/v1/history?limit=-1").status, 400);
}

TEST_F(Watching, ExplainsAndForecastsFromTheLiveState) {
  start_with_api();
  drain(kDrainMumbai);
  const JsonOutcome explained =
      api("GET", fmt::format("/v1/explain?name={}&client={}&type=", kApp, kMumbai));
  EXPECT_EQ(explained.body["answer"][0], answer_for(kMumbai));
  EXPECT_EQ(explained.body["steering"]["region"], "eu-west-1");
  EXPECT_EQ(api("GET", "/v1/explain?client=nowhere").status, 400);
  EXPECT_EQ(api("GET", "/v1/whatif?lose=us-east-1,eu-west-1").body["stranded"][0], kApp);
  EXPECT_EQ(api("GET", "/v1/whatif?lose=mars").status, 422);
}

TEST_F(Watching, PushedLoadShedsAndItsTokenCanDoNothingElse) {
  gslbd_.emplace(folder_, with_pushed_load(config_with_api()));
  const std::string target = "/v1/regions/ap-south-1/load";
  const auto by_load_token = [&](const char* method, const std::string& path, const char* body) {
    return http({method, admin_.url(path), admin_.token("load.token"), body}).status;
  };
  EXPECT_THAT(api("PUT", target, R"({"utilization": 1, "observed_at": "2020-01-01T00:00:00Z"})"),
              HasError("old"));
  EXPECT_EQ(by_load_token("PUT", target, R"({"utilization": 2})"), 200);
  EXPECT_EQ(by_load_token("POST", "/v1/drains", kDrainMumbai), 403);
  EXPECT_EQ(by_load_token("POST", "/v1/reload", ""), 403);
  EXPECT_EQ(mumbai_region()["utilization"], 2);
  EXPECT_LT(share_at_home(kNameserver, 200), 1);

  EXPECT_EQ(api("PUT", target, R"({"utilization": 1.5})").body["utilization"], 1.5);
  EXPECT_THAT(api("PUT", target, R"({"utilization": -1})"), HasError("negative"));
  EXPECT_EQ(api("PUT", "/v1/regions/eu-west-1/load", R"({"utilization": 1})").status, 409);
  EXPECT_EQ(api("PUT", "/v1/regions/mars/load", R"({"utilization": 1})").status, 404);

  ASSERT_TRUE(wait_until([&] { return !status()["recent"]["at"].empty(); }));
  EXPECT_EQ(status()["recent"]["regions"][2]["name"], "ap-south-1");
}

TEST_F(Watching, JsonLogsKeepUsersTextAsTextAndSampleDecisions) {
  start_with_api({.rest = "log: {format: json, decisions_one_in: 1}"});
  drain(R"({"region": "ap-south-1", "reason": "a\"}\n{\"b\u001b"})");
  EXPECT_EQ(answer_for(kMumbai), kEuWest);
  ASSERT_TRUE(gslbd_->wait_for_log(R"("event":"decision")"));
  gslbd_->stop();

  std::map<std::string, nlohmann::json> by_event;
  const std::string log = gslbd_->log();
  for (const std::string_view line : split(trim(log), '\n')) {
    const nlohmann::json entry = nlohmann::json::parse(line);
    by_event[entry.value("event", "")] = entry;
  }
  EXPECT_THAT(by_event["drain"]["message"].get<std::string>(),
              ::testing::EndsWith("a\"}\n{\"b\x1b"));
  EXPECT_EQ(by_event["decision"]["client"], kMumbai);
  EXPECT_EQ(by_event["decision"]["region"], "eu-west-1");
}

TEST_F(Watching, AnInterfaceThatXdpCannotUseStopsTheStart) {
  const std::string path = folder_.write("xdp.yaml", config({.rest = "xdp: {interface: absent0}"}));
  const Finished finished = run({program_path("gslbd"), "-c", path});
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.err, HasSubstr("cannot use XDP on absent0"));
}

class Monitoring : public Administered {
 protected:
  void SetUp() override {
    Administered::SetUp();
    CANNOT_RUN_UNLESS(have_program(promtool_), "promtool is missing");
  }

  void expect_promtool_to_accept(Command arguments, const std::string& input = {}) const {
    arguments.insert(arguments.begin(), promtool_);
    const Finished finished = run(arguments, {.input = input}, 3 * kPatience);
    EXPECT_EQ(finished.status, 0) << finished.out << finished.err;
  }

  static std::string source(std::string_view path) {
    return must(read_file(source_path(path), size_t{1} << 20));
  }

  static std::set<std::string> metrics_named_in(const std::string& text) {
    const std::regex name(R"(\b(gslbd|process)_\w+)");
    return {std::sregex_token_iterator(text.begin(), text.end(), name), {}};
  }

  const std::string promtool_ = peer_path("usr/bin/promtool");
};

TEST_F(Monitoring, MetricsCountWhatHappenedAndPassPromtool) {
  close_region(kUsEast);
  gslbd_.emplace(folder_, with_pushed_load(config_with_api()));
  EXPECT_EQ(share_at_home(kNameserver, 5), 1);
  ask(kNameserver, {.name = "absent.gslb.example.com"}, Over::kTcp);
  api("PUT", "/v1/regions/ap-south-1/load", R"({"utilization": 0.25})");

  const auto of = [&](const char* name, const char* region, const char* more = "") {
    return admin_.metric(fmt::format(R"({0}{{service="{1}",region="{2}",endpoint="{2}"{3}}})", name,
                                     kApp, region, more));
  };
  EXPECT_EQ(admin_.metric(R"(gslbd_queries_total{transport="udp",rcode="NOERROR"})"), 5);
  EXPECT_EQ(admin_.metric(R"(gslbd_queries_total{transport="tcp",rcode="NXDOMAIN"})"), 1);
  EXPECT_EQ(of("gslbd_answers_total", "ap-south-1"), 5);
  EXPECT_EQ(of("gslbd_endpoint_up", "us-east-1"), 0);
  EXPECT_EQ(of("gslbd_breaker_state", "us-east-1", R"(,address="127.1.0.1")"), 2);
  EXPECT_EQ(admin_.metric(R"(gslbd_region_utilization_ratio{region="ap-south-1"})"), 0.25);
  expect_promtool_to_accept({"check", "metrics"}, admin_.call("GET", "/metrics").body);
}

TEST_F(Monitoring, TheManualListsEveryMetricAndTheRulesUseNoOthers) {
  start_with_api();
  std::set<std::string> documented = metrics_named_in(source("docs/metrics.md"));
  for (const char* path : {"packaging/prometheus/alerts.yml", "packaging/grafana/gslbd.json"}) {
    EXPECT_THAT(metrics_named_in(source(path)), ::testing::IsSubsetOf(documented)) << path;
  }
  // Only a server with their sections has these.
  std::erase_if(documented, [](const auto& name) { return name.starts_with("gslbd_fleet_"); });
  std::erase_if(documented, [](const auto& name) { return name.starts_with("gslbd_latency_"); });
  EXPECT_THAT(metrics_named_in(admin_.call("GET", "/metrics").body),
              ::testing::ContainerEq(documented));
}

TEST_F(Monitoring, AlertsFireWhenTheyShould) {
  expect_promtool_to_accept({"test", "rules", source_path("packaging/prometheus/alerts_test.yml")});
}

TEST_F(Monitoring, TheDashboardsQueriesAreValid) {
  const auto dashboard = nlohmann::json::parse(source("packaging/grafana/gslbd.json"));
  nlohmann::json rules;
  for (const nlohmann::json& panel : dashboard["panels"]) {
    for (const nlohmann::json& target : panel.value("targets", nlohmann::json::array())) {
      const std::string query = std::regex_replace(target["expr"].get<std::string>(),
                                                   std::regex(R"(\$__rate_interval)"), "5m");
      rules.push_back({{"record", fmt::format("query{}", rules.size())}, {"expr", query}});
    }
  }
  ASSERT_FALSE(rules.empty());
  const nlohmann::json file{{"groups", {{{"name", "dashboard"}, {"rules", rules}}}}};
  expect_promtool_to_accept({"check", "rules", folder_.write("rules.json", file.dump())});
}

}  // namespace
}  // namespace gslb::test::end_to_end_tests
