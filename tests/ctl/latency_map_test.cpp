#include <gmock/gmock.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/file.h"
#include "base/text.h"
#include "server/insight/diff.h"
#include "server/insight/drain_check.h"
#include "server/insight/explain.h"
#include "server/insight/what_if.h"
#include "tests/ctl/world.h"
#include "tests/support/must.h"

namespace gslb::test::ctl_tests {
namespace {

using nlohmann::json;
using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

const Layout kByLatency{.service = "policy: latency"};

json steering_for(const Scene& scene, const char* client) {
  const auto question = must(insight::ExplainQuestion::parse("app.example.com", client, "", ""));
  return insight::explain_answer(scene.state(), question, nullptr).at("steering");
}

TEST(LatencyInsight, ExplainGivesTheEvidenceBehindARanking) {
  Scene scene(kByLatency);
  EXPECT_EQ(steering_for(scene, kMumbai)["latency"]["has_map"], false);
  scene.follow(fmt::format("version 1\nIN america\n{} europe | subnet newest={} india=150ms/15\n",
                           kMumbai, format_rfc3339(scene.now() - 90s)));

  const json steering = steering_for(scene, kMumbai);
  EXPECT_EQ(steering["region"], "europe");
  EXPECT_THAT(steering["reason"].get<std::string>(), HasSubstr("latency map"));
  EXPECT_EQ(steering["latency"]["level"], "subnet");
  EXPECT_EQ(steering["latency"]["entries"][0], json::parse(R"({
      "clients": "49.36.100.0/24", "level": "subnet", "regions": ["europe"], "waiting": false,
      "age_s": 90, "measurements": [{"region": "india", "median_ms": 150, "count": 15}]})"));
  EXPECT_EQ(steering["latency"]["entries"][1]["level"], "written");
  EXPECT_EQ(steering_for(scene, kBerlin)["latency"]["level"], "distance");
  EXPECT_EQ(steering_for(Scene(), kMumbai)["latency"], json());
}

TEST(LatencyInsight, DrainChecksFollowTheMap) {
  Scene scene(kByLatency);
  scene.report({{"india", 0.6}, {"europe", 0.1}, {"america", 0.6}});
  const auto warnings = [&] {
    return join(insight::check_drain(scene.state(), scene.order({.region = "india"})).warnings,
                ";");
  };
  EXPECT_EQ(warnings(), "");
  scene.follow("version 1\nIN india america");
  EXPECT_THAT(warnings(), HasSubstr("america may reach 120%"));
}

TEST(LatencyInsight, WhatIfFollowsTheMap) {
  Scene scene(kByLatency);
  scene.report({{"india", 0.2}, {"europe", 0.2}, {"america", 0.2}});
  const auto share_to_america = [&] {
    const std::vector<std::string> lost{"india"};
    return must(insight::what_if_lost(scene.state(), lost))["regions"][0]["share"].get<double>();
  };
  EXPECT_EQ(share_to_america(), 0);
  scene.follow("version 1\nIN india america");
  EXPECT_EQ(share_to_america(), 1);
}

TEST(LatencyInsight, ExplainPrintsTheEntriesAndTheMedians) {
  const TempFolder folder;
  folder.write("our.map", fmt::format("version 1\nIN america\n{} europe | subnet waiting newest={} "
                                      "india=150ms/15 europe=90ms/1\n",
                                      kMumbai, format_rfc3339(wall_now() - 3h)));
  write_world(folder, kByLatency);
  const std::string config =
      folder.write("gslbd.yaml", "latency: {map: our.map}\n" + folder.read("gslbd.yaml"));
  const auto text_for = [&](const char* client) {
    return gslbctl({"-c", config, "explain", "app.example.com", "--client", client}).out;
  };
  EXPECT_THAT(text_for(kMumbai),
              AllOf(HasSubstr("49.36.100.0/24 puts europe first; at the level of the subnet, last"),
                    HasSubstr("ago; waiting for its turn to move"),
                    HasSubstr("IN puts america first; written by hand"),
                    ContainsRegex("1 +europe[^\n]* 90 ms of 1 sample "),
                    ContainsRegex("3 +india[^\n]* 150 ms of 15 samples")));
  EXPECT_THAT(text_for(kBerlin), HasSubstr("the map has no entry for it"));
}

TEST(LatencyInsight, ADiffShowsWhomAnotherMapMoves) {
  Scene scene(kByLatency);
  const insight::ServerState before = scene.state();
  scene.follow("version 1\nDE america\n49.36.100.0/24 europe");
  const TempFolder folder;
  write_world(folder);
  const auto places = must(geo::GeoDatabases::open(std::array{folder.path("world.mmdb")}));
  const json moved = must(insight::diff_states(before, scene.state(), places))["services"][0];
  EXPECT_EQ(moved["countries"][0]["country"], "DE");
  EXPECT_EQ(moved["networks"], json::parse(R"([
      {"network": "49.36.100.0/24", "from": "india", "to": "europe", "share": 1}])"));
}

TEST(LatencyBuildCommand, WritesTheSettledMapAndSaysWhatItSkipped) {
  const TempFolder folder;
  const std::string config = write_world(folder);
  const std::string output = folder.path("latency.map");
  const auto build = [&](const std::string& rows) {
    return gslbctl({"latency", "build", folder.write("s.csv", "time,client,region,ms\n" + rows),
                    "--output", output, "-c", config});
  };
  std::string rows = "60,49.36.100.7,mars,1\n";
  for (const int time : {180, 60, 120}) {
    rows += fmt::format("{0},49.36.100.7,india,150\n{0},49.36.100.7,europe,100\n", time);
  }
  const Finished built = build(rows);
  EXPECT_THAT(built.out, AllOf(HasSubstr("s.csv:2: warning: there is no region \"mars\""),
                               HasSubstr("1 bad row skipped"), HasSubstr("1 entry from 6 samples"),
                               HasSubstr("saves 50.0 ms")));
  const std::string map = must(read_file(output, 1'000));
  EXPECT_THAT(map, HasSubstr("\n49.36.100.0/24 europe "));

  EXPECT_THAT(build("60,49.36.100.7,mars,1\n").err, HasSubstr("no good samples"));
  EXPECT_THAT(build(rows + "2062-01-01T00:00:00Z,49.36.100.7,india,1\n").err, HasSubstr("2062"));
  EXPECT_THAT(build("60,49.36.100.7,india,1\n").err, HasSubstr("is left as it is"));
  EXPECT_EQ(must(read_file(output, 1'000)), map);

  std::filesystem::remove(output);
  std::filesystem::create_symlink(folder.write("real.map", ""), output);
  build(rows);
  EXPECT_EQ(folder.read("real.map"), map);
  std::filesystem::remove(output);
  ASSERT_EQ(mkfifo(output.c_str(), 0600), 0);
  EXPECT_THAT(build(rows).err, HasSubstr("it is not a regular file"));
}

TEST(LatencyInsight, OfflineCommandsSayWhatOnlyAServerKnows) {
  const TempFolder folder;
  const std::string plain = write_world(folder, {}, "plain.yaml");
  write_world(folder, kByLatency);
  const std::string config =
      folder.write("gslbd.yaml",
                   "admin: {}\nlatency: {build: true}\n"
                   "kubernetes: {clusters: {a: {region: india, names: a.example.com}}}\n" +
                       folder.read("gslbd.yaml"));
  EXPECT_THAT(gslbctl({"-c", plain, "diff", config}).out,
              HasSubstr("without the server's latency map and the services that Kubernetes"));
  EXPECT_THAT(gslbctl({"-c", config, "explain", "app.example.com", "--offline"}).out,
              HasSubstr("without the server's latency map"));
  EXPECT_THAT(gslbctl({"-c", plain, "diff", plain}).out, ::testing::Not(HasSubstr("without")));
}

}  // namespace
}  // namespace gslb::test::ctl_tests
