#include <future>
#include <set>

#include "tests/end_to_end/administered.h"
#include "tests/support/cannot_run.h"
#include "tests/support/paths.h"

namespace gslb::test::end_to_end_tests {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

class Written : public Administered {
 protected:
  static constexpr const char* kShop = "shop.gslb.example.com";
  static constexpr const char* kShopPath = "/v1/services/shop.gslb.example.com";
  static constexpr const char* kTeamFile = R"(
x-stable: &stable {region: us-east-1, name: stable, addresses: 127.1.0.1}
pools:
  web:
    policy: weighted
    endpoints: [*stable, {region: eu-west-1, name: canary, addresses: 127.2.0.1, weight: 0}]
services:
  Shop.gslb.example.com.: {pool: web}
records:
  _acme.gslb.example.com:
    TXT: {ttl: 60, data: '"proof"'}
)";

  static std::string at(const char* address) {
    return fmt::format(R"({{"policy": "failover", "probe": {{"port": 8080, "path": "/healthz"}},
        "endpoints": [{{"region": "eu-west-1", "addresses": "{}"}}]}})",
                       address);
  }
  static std::string shop() { return ask(kNameserver, {.name = kShop}).summary(); }
  static std::string proof() {
    return ask(kNameserver, {.name = "_acme.gslb.example.com", .type = "TXT"}).summary();
  }

  // What it prints, on either stream.
  [[nodiscard]] std::string gslbctl(Command arguments, int status = 0) const {
    arguments.insert(arguments.begin(),
                     {program_path("gslbctl"), "-c", folder_.path("gslbd.yaml")});
    const Finished finished = run(arguments);
    EXPECT_EQ(finished.status, status) << finished.err;
    return finished.out + finished.err;
  }
};

TEST_F(Written, IsInTheAnswersAtOnceAndOutlastsReloadsCrashesAndReplacements) {
  start_with_api();
  EXPECT_EQ(api("PUT", kShopPath, at(kUsEast), "first").status, 201);
  EXPECT_EQ(shop(), kUsEast);
  EXPECT_EQ(api("PUT", kShopPath, at(kUsEast), "idle").body["revision"], 1);
  EXPECT_EQ(api("PUT", kShopPath, at(kEuWest)).body["revision"], 2);
  EXPECT_EQ(api("PUT", kShopPath, at(kUsEast), "idle").body["revision"], 1);
  EXPECT_EQ(shop(), kEuWest);
  const std::string records = "/v1/zones/gslb.example.com/records/_acme/TXT";
  EXPECT_EQ(api("PUT", records, R"({"ttl": 60, "data": ["\"proof\""]})").status, 201);

  const std::string slower = config_with_api({.service = "ttl: 60s"});
  EXPECT_EQ(reload_with(slower).status, 200);
  EXPECT_EQ(api("GET", "/v1/revisions").body["revisions"][0]["summary"],
            std::string("changed service ") + kApp);
  EXPECT_EQ(proof(), "\"proof\"");

  gslbd_->crash();
  gslbd_.emplace(folder_, slower);
  EXPECT_EQ(api("PUT", kShopPath, at(kUsEast), "first").status, 201);
  EXPECT_EQ(shop(), kEuWest);

  const Gslbd successor(folder_, slower, {"--replace"});
  ASSERT_TRUE(successor.wait_for_log("the takeover is complete"));
  gslbd_->stop();
  EXPECT_EQ(proof(), "\"proof\"");
  EXPECT_EQ(api("POST", "/v1/rollback", R"({"revision": 1})").body["revision"], 5);
  EXPECT_EQ(shop() + proof(), std::string(kUsEast) + "NXDOMAIN");

  for (const char* path :
       {"/v1/services", "/v1/pools", "/v1/records", kShopPath, "/v1/revisions/4"}) {
    EXPECT_EQ(api("GET", path).status, 200) << path;
  }
  EXPECT_EQ(status()["objects"]["revision"], 5);
  EXPECT_THAT(history_of("change").at(0).value("message", ""), HasSubstr("back to revision 1"));
  EXPECT_EQ(
      api("DELETE", kShopPath + std::string("?dry_run=true")).body["diff"]["services"][0]["change"],
      "removed");
}

TEST_F(Written, KeepsItsHealthAndDrainsWhenRegionsMove) {
  start_with_api();
  close_region(kUsEast);
  api("PUT", kShopPath,
      R"({"policy": "failover", "probe": {"port": 8080, "path": "/healthz", "fall": 1},
      "endpoints": [{"region": "us-east-1", "addresses": "127.1.0.1"},
                    {"region": "eu-west-1", "addresses": "127.2.0.1"},
                    {"region": "ap-south-1", "addresses": "127.3.0.1"}]})");
  ASSERT_TRUE(wait_until([] { return shop() == kEuWest; }));
  drain(fmt::format(R"({{"region": "eu-west-1", "service": "{}", "force": true}})", kShop));
  ASSERT_TRUE(wait_until([] { return shop() == kApSouth; }));

  std::string moved = config_with_api();
  moved.insert(moved.find("  us-east-1:"), "  first: {location: [0, 0]}\n");
  EXPECT_EQ(reload_with(moved).status, 200);
  EXPECT_EQ(shop(), kApSouth);
  gslbd_.emplace(folder_, moved);
  EXPECT_EQ(shop(), kApSouth);
}

TEST_F(Written, WaitsOnTheDiskWhileTheFirstReleaseServes) {
  const std::string released = released_gslbd();
  CANNOT_RUN_UNLESS(have_program(released), "there is no " + released);
  start_with_api();
  api("PUT", kShopPath, at(kEuWest));
  drain(R"({"region": "ap-south-1", "force": true})");

  Gslbd earlier(folder_, config_with_api(), {"--replace"}, {}, released);
  ASSERT_TRUE(earlier.wait_for_log("the takeover is complete"));
  gslbd_->stop();
  EXPECT_EQ(admin_.get("/v1/drains")["drains"].size(), 1);
  EXPECT_EQ(shop(), "NXDOMAIN");

  const Gslbd later(folder_, config_with_api(), {"--replace"});
  ASSERT_TRUE(later.wait_for_log("the takeover is complete"));
  earlier.stop();
  EXPECT_EQ(shop(), kEuWest);
}

TEST_F(Written, HoldsBackWhatItsFilesNoLongerSuitAndLetsNoSuccessorDropIt) {
  start_with_api();
  api("PUT", kShopPath, at(kEuWest));
  const std::string limited = config_with_api({.rest = "api: {targets: {networks: 127.1.0.0/16}}"});
  EXPECT_THAT(reload_with(limited).body["errors"].dump(), HasSubstr("outside api.targets"));
  const Finished refused = run({program_path("gslbd"), "-c", gslbd_->config_path(), "--replace"});
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("outside api.targets"));
  EXPECT_EQ(shop(), kEuWest);

  gslbd_.emplace(folder_, limited);
  EXPECT_EQ(shop(), "NXDOMAIN");
  EXPECT_EQ(admin_.metric("gslbd_objects_held_back"), 1);
  EXPECT_THAT(gslbctl({"status"}), HasSubstr(std::string(kShop) + " of the API is held back"));
  EXPECT_EQ(api("PUT", kShopPath, at(kUsEast)).status, 200);
  EXPECT_EQ(shop(), kUsEast);
  EXPECT_THAT(status()["objects"]["held_back"], IsEmpty());
}

TEST_F(Written, WaitsForADamagedFileToBeRestored) {
  start_with_api();
  api("PUT", kShopPath, at(kEuWest));
  gslbd_.reset();
  const std::string backup = folder_.read("state/objects.db");
  folder_.write("state/objects.db", std::string(8192, 'x'));
  start_with_api();
  EXPECT_EQ(answer_for(kMumbai), kApSouth);
  EXPECT_THAT(api("PUT", kShopPath, at(kUsEast)), HasError("objects.db is damaged"));
  EXPECT_EQ(status()["store"]["ok"], false);

  folder_.write("state/objects.db", backup);
  api("POST", "/v1/reload");
  EXPECT_TRUE(wait_until([] { return shop() == kEuWest; }));
  EXPECT_EQ(status()["store"]["ok"], true);
}

TEST_F(Written, GivesConcurrentWritesARevisionEachAndOneWinnerToACondition) {
  start_with_api();
  api("PUT", kShopPath, at(kUsEast));
  const auto write = [this](int index) {
    const std::string name = index % 2 == 0 ? kShop : fmt::format("s{}.gslb.example.com", index);
    return http({"PUT",
                 admin_.url("/v1/services/" + name),
                 admin_.token(),
                 at(kEuWest),
                 {index % 2 == 0 ? R"(If-Match: "1")" : "If-None-Match: *"}});
  };
  std::vector<std::future<HttpOutcome>> writes(20);
  for (int index = 0; index < 20; ++index)
    writes[index] = std::async(std::launch::async, write, index);
  std::multiset<int> statuses;
  std::set<std::string> tags;
  for (auto& pending : writes) {
    const HttpOutcome outcome = pending.get();
    statuses.insert(outcome.status);
    if (outcome.status != 412) tags.insert(outcome.header("ETag"));
  }
  EXPECT_EQ(statuses.count(201), 10);
  EXPECT_EQ(statuses.count(412), 9);
  EXPECT_THAT(tags, SizeIs(11));

  RawHttp oversized(fmt::format(
      "POST /v1/changes HTTP/1.1\r\nAuthorization: Bearer {}\r\nContent-Length: 9000000\r\n"
      "Expect: 100-continue\r\n\r\n",
      admin_.token()));
  EXPECT_THAT(oversized.rest(), HasSubstr("413"));
  EXPECT_EQ(admin_.metric("gslbd_revision"), 12);
}

TEST_F(Written, ByAPruneAreWeighedAmongThemselves) {
  start_with_api();
  const auto apply = [&](int count, int status) {
    std::string text = "services:\n";
    for (int index = 0; index < count; ++index) {
      text += fmt::format("  s{}.gslb.example.com: {}\n", index, at(kEuWest));
    }
    return gslbctl({"apply", "--prune", folder_.write("team.yaml", text)}, status);
  };
  apply(9, 0);
  // Beside the file's own service, that is only a fifth of all.
  EXPECT_THAT(apply(7, 1), HasSubstr("of what it may prune, it removes 2 of the 9 services"));
  EXPECT_THAT(apply(8, 0), HasSubstr("removed service s8"));
}

TEST_F(Written, ByGslbctl) {
  start_with_api();
  const std::string file = folder_.write("team.yaml", kTeamFile);
  EXPECT_THAT(gslbctl({"apply", file, "--dry-run"}),
              HasSubstr("service shop.gslb.example.com: added"));
  EXPECT_EQ(shop(), "NXDOMAIN");
  EXPECT_THAT(gslbctl({"apply", file}), HasSubstr("Revision 1: added pool web"));
  EXPECT_EQ(shop() + proof(), std::string(kUsEast) + "\"proof\"");
  const std::string shown = folder_.write("shown.yaml", gslbctl({"get", "pools", "web"}));
  EXPECT_THAT(gslbctl({"apply", shown}), HasSubstr("Nothing differs from revision 1"));
  EXPECT_THAT(gslbctl({"get", "services"}),
              ::testing::ContainsRegex("shop.gslb.example.com +api +1 +pool web"));

  const std::pair<const char*, const char*> mistakes[] = {
      {"services:\n  a.gslb.example.com:\n    ttl: 5s\n    pool: wbe", "bad.yaml:4: services.a."},
      {"services:\n  shop.gslb.example.com:",
       "bad.yaml:2:3: services.shop.gslb.example.com: is empty"},
      {"# nothing", "bad.yaml"},
      {"pools: {}", "has pools but no services, as if it were cut off"},
      {"zones: {example.com: {file: z}}", "needs gslbctl reload"},
      {"prune: [services]", "unknown key \"prune\""}};
  for (const auto& [text, message] : mistakes) {
    EXPECT_THAT(gslbctl({"apply", "--prune", folder_.write("bad.yaml", text)}, 1),
                HasSubstr(message));
  }

  EXPECT_THAT(gslbctl({"weight", "web", "stable=0", "canary=1", "--ramp", "1s"}),
              HasSubstr("Revision 2"));
  EXPECT_TRUE(wait_until([&] { return status()["pools"][0]["endpoints"][0]["weight"] == 0; }));
  EXPECT_EQ(shop(), kEuWest);
  EXPECT_THAT(gslbctl({"revisions"}), HasSubstr("endpoints[1].weight: 0 -> 1"));
  EXPECT_THAT(gslbctl({"rollback", "1"}), HasSubstr("Revision 3: back to revision 1"));
  EXPECT_EQ(shop(), kUsEast);

  EXPECT_THAT(gslbctl({"delete", "pool", "web"}, 1), HasSubstr("is still used by"));
  EXPECT_THAT(gslbctl({"apply", shown, "--prune", "--force"}), HasSubstr("removed service shop"));
  EXPECT_THAT(gslbctl({"delete", "records", "_acme.gslb.example.com/txt"}),
              HasSubstr("Revision 5"));
  EXPECT_EQ(shop() + proof(), "NXDOMAINNXDOMAIN");
}

}  // namespace
}  // namespace gslb::test::end_to_end_tests
