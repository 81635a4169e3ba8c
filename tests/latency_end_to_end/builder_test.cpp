#include <filesystem>
#include <fstream>
#include <set>

#include "base/text.h"
#include "geo/latency/map.h"
#include "tests/latency_end_to_end/latency_node.h"
#include "tests/support/manual.h"
#include "tests/support/must.h"
#include "tests/support/paths.h"
#include "tests/support/private_network.h"

namespace gslb::test::latency_end_to_end_tests {
namespace {

using nlohmann::json;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

std::set<std::string> latency_metrics_in(const std::string& text) {
  const std::vector<std::string> names = matches_in(text, R"((gslbd_latency_\w+))");
  return {names.begin(), names.end()};
}

std::string map_sending_india_to(const std::string& region) {
  return geo::to_text(
      {.regions = {region}, .entries = {{{.network = must(Prefix::parse("49.36.0.0/14"))}, {0}}}});
}

class LatencyOnOneNode : public PrivateNetworkTest {
 protected:
  void sign_zone() {
    node_.zone_keys = ", dnssec: {keys: keys}";
    node_.folder.write("gslbd.yaml", node_.config(""));
    must_run(node_.gslbctl({"dnssec", "keygen", "example.com"}));
    const std::string ds = must_run(node_.gslbctl({"dnssec", "ds", "example.com"}));
    node_.folder.write("anchor",
                       fmt::format(R"(trust-anchors {{ example.com. static-ds {} "{}"; }};)",
                                   matches_in(ds, R"(DS\s+(\d+ \d+ \d+) )").at(0),
                                   matches_in(ds, R"((\w{64}))").at(0)));
    must_run({"ip", "address", "add", kVisitor, "dev", "lo"});
  }

  [[nodiscard]] std::string validated_answer() const {
    return must_run({"delv", "@" + node_.address, "-b", kVisitor, "-a", node_.folder.path("anchor"),
                     "+root=example.com", kSteeredName});
  }

  void expect_gain_in_shadow() const {
    const auto has_gain = [&] {
      return !node_.digest().empty() && node_.latency()["map"]["entries"] > 0;
    };
    ASSERT_TRUE(node_.feeds_until(kVisitor, has_gain));
    EXPECT_EQ(node_.answer_for(kVisitor), kMumbai);
    EXPECT_EQ(node_.api("GET", "/v1/latency/report").body["in_use"], false);
    EXPECT_THAT(
        must_run(node_.gslbctl({"latency", "report"})),
        AllOf(HasSubstr("would move 100.0%"),
              ContainsRegex("49.36.100.0/24 +IN +ap-south-1 +eu-west-1 +1 +100.0% +1.. ms")));
    EXPECT_THAT(must_run(node_.gslbctl({"status"})),
                HasSubstr("Latency map (builder): " + node_.digest()));
    EXPECT_EQ(latency_metrics_in(node_.admin.call("GET", "/metrics").body),
              latency_metrics_in(read_source("docs/metrics.md")));
  }

  [[nodiscard]] bool comes_to_have_subnets(int count) const {
    return wait_until([&] { return node_.latency()["subnets"] == count; });
  }

  LatencyNode node_;
};

TEST_F(LatencyOnOneNode, ShowsTheGainThenSteersSignedAnswersAndForgetsNothing) {
  CANNOT_RUN_UNLESS(have_program("delv"), "delv is missing");
  sign_zone();
  node_.policy = "nearest";
  node_.start(kBuildEverySecond);
  expect_gain_in_shadow();

  node_.policy = "latency";
  EXPECT_EQ(node_.reload(kBuildEverySecond).status, 200);
  EXPECT_TRUE(node_.comes_to_give(kVisitor, kDublin));
  EXPECT_EQ(node_.answer_for(kOtherVisitor), kMumbai);
  EXPECT_THAT(validated_answer(), AllOf(HasSubstr("fully validated"), HasSubstr(kDublin)));
  EXPECT_THAT(node_.gslbd->log(), Not(HasSubstr(kVisitor)));

  // With no build to come, only the stop and the handover can save these samples.
  const std::string hourly = "latency: {build: true, interval: 1h}\n";
  EXPECT_EQ(node_.reload(hourly).status, 200);
  node_.send(batch_favouring_dublin(kOtherVisitor));
  node_.start(hourly);
  EXPECT_EQ(node_.answer_for(kVisitor), kDublin);
  EXPECT_TRUE(comes_to_have_subnets(2));
  EXPECT_EQ(node_.api("GET", "/v1/latency/report").body["networks"].size(), 1);

  node_.send(batch_favouring_dublin("2001:db8:1:2::3"));
  {
    const Gslbd successor(node_.folder, node_.config(hourly), {"--replace"});
    ASSERT_TRUE(successor.wait_for_log("the takeover is complete"));
    EXPECT_EQ(node_.gslbd->process().wait(), 0);
    EXPECT_EQ(node_.answer_for(kVisitor), kDublin);
    EXPECT_TRUE(comes_to_have_subnets(3));
    EXPECT_EQ(node_.send(batch_favouring_dublin(kVisitor)).status, 200);
  }

  std::filesystem::resize_file(node_.folder.path("state/latency.samples"), 40);
  node_.start(kBuildEverySecond);
  EXPECT_TRUE(node_.gslbd->wait_for_log("latency.samples"));
  ASSERT_TRUE(
      node_.feeds_until(kOtherVisitor, [&] { return node_.answer_for(kOtherVisitor) == kDublin; }));
  EXPECT_EQ(node_.answer_for(kVisitor), kDublin);

  EXPECT_THAT(node_.reload("").body.dump(), HasSubstr("answers as `nearest` does"));
  EXPECT_TRUE(node_.comes_to_give(kVisitor, kMumbai));
  EXPECT_EQ(node_.latency(), nullptr);
  EXPECT_EQ(node_.send(batch_favouring_dublin(kVisitor)).status, 404);
}

TEST_F(LatencyOnOneNode, SkipsBadSamplesAndRefusesBadBatches) {
  node_.start("latency: {build: true}\n");
  const Answered mixed = node_.send(R"({"samples": [
      {"client": "49.36.100.77", "region": "EU-west-1", "ms": 80},
      {"client": "49.36.100.78", "region": "eu-west-1", "ms": 81},
      {"client": "49.36.100.79", "region": "eu-west-2", "ms": 80},
      {"client": "49.36.100.80", "region": "eu-west-1", "ms": -1}]})");
  EXPECT_EQ(mixed.body["accepted"], 2);
  EXPECT_EQ(mixed.body["surplus"], 1);
  EXPECT_EQ(mixed.body["skipped"], 2);
  EXPECT_THAT(mixed.body["reasons"][1].value("example", ""), HasSubstr("mean \"eu-west-1\""));
  EXPECT_EQ(node_.samples("bad_ms"), 1);

  const json sample = json::parse(batch_favouring_dublin(kOtherVisitor))["samples"][0];
  EXPECT_EQ(node_.send(json{{"samples", std::vector(10'001, sample)}}.dump()).status, 413);
  EXPECT_EQ(node_.send(std::string(3 << 20, ' ')).status, 413);
  EXPECT_EQ(node_.send(sample.dump()).status, 400);
  EXPECT_EQ(node_.samples("kept"), 1);
}

TEST_F(LatencyOnOneNode, FollowsAMapFileAndKeepsTheLastGoodOne) {
  const std::string keys = "latency: {map: our.map}\nguards: {}\n";
  node_.folder.write("our.map", map_sending_india_to("eu-west-1"));
  node_.start(keys);
  EXPECT_EQ(node_.answer_for(kVisitor), kDublin);
  EXPECT_EQ(node_.send(batch_favouring_dublin(kVisitor)).status, 409);
  const std::string good = map_sending_india_to("us-east-1");
  node_.folder.write("our.map", good);
  EXPECT_TRUE(node_.comes_to_give(kVisitor, kVirginia));
  EXPECT_THAT(must_run(node_.gslbctl({"explain", kSteeredName, "--client", kVisitor, "--offline"})),
              HasSubstr(kVirginia));

  node_.folder.write("our.map", good + "49.36.0.0/99 eu-west-1\n");
  const std::string line = fmt::format("our.map:{}:", std::ranges::count(good, '\n') + 1);
  EXPECT_TRUE(node_.gslbd->wait_for_log(line));
  EXPECT_THAT(node_.latency()["problems"].dump(), HasSubstr(line));
  EXPECT_THAT(node_.reload(keys).body["errors"].dump(), HasSubstr(line));
  const Finished check = run({program_path("gslbd"), "-c", node_.gslbd->config_path(), "--check"});
  EXPECT_EQ(check.status, 1);
  EXPECT_THAT(check.err, HasSubstr(line));
  EXPECT_EQ(node_.answer_for(kVisitor), kVirginia);

  node_.start(keys);
  EXPECT_EQ(node_.answer_for(kVisitor), kVirginia);
}

TEST_F(LatencyOnOneNode, NeverWritesOverAMapFileInItsOwnFolder) {
  const std::string written = map_sending_india_to("eu-west-1") + "# Our own words.\n";
  node_.folder.write("state/latency.map", written);
  node_.start("latency: {map: state/latency.map}\n");
  EXPECT_TRUE(wait_until([&] { return !node_.digest().empty(); }));
  node_.gslbd.reset();
  EXPECT_EQ(node_.folder.read("state/latency.map"), written);
}

TEST_F(LatencyOnOneNode, TheShipperOutlastsAnOutageAndSaysWhatItLost) {
  const std::string keys = "latency: {build: true}\n";
  node_.start(keys);
  const std::string log = node_.folder.write("rtt.log", "49.36.100.77 80000\nnonsense\n");
  const Process shipper(node_.gslbctl({"latency", "ship", log, "--region", "eu-west-1"}));
  EXPECT_TRUE(comes_to_have_subnets(1));

  node_.gslbd.reset();
  const ProcessOptions piped{.input = "49.36.1.1 ?eu-west-1=80&ap-south-1=200"};
  const Finished in_vain = run(node_.gslbctl({"latency", "ship", "-", "--retry-for", "0s"}), piped);
  EXPECT_EQ(in_vain.status, 1);
  EXPECT_EQ(in_vain.out, "0 samples accepted, 0 skipped, 2 lost.\n");
  std::ofstream(log, std::ios::app) << "49.36.101.77 80000\n";
  EXPECT_TRUE(shipper.wait_for("trying again"));
  std::filesystem::rename(log, log + ".1");
  node_.folder.write("rtt.log", "49.36.102.77 80000\n");

  node_.start(keys);
  EXPECT_TRUE(comes_to_have_subnets(3));
  EXPECT_EQ(shipper.stop(), 0);
  EXPECT_EQ(shipper.out(), "3 samples accepted, 1 skipped, 0 lost.\n");
  EXPECT_EQ(must_run(node_.gslbctl({"latency", "ship", "-"}), piped),
            "2 samples accepted, 0 skipped, 0 lost.\n");

  const std::string weak = node_.folder.path("state/load.token");
  EXPECT_THAT(run(node_.gslbctl({"latency", "ship", "-", "--token-file", weak}), piped).err,
              HasSubstr("needs the right \"samples\""));
}

}  // namespace
}  // namespace gslb::test::latency_end_to_end_tests
