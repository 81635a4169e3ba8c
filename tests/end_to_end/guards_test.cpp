#include "tests/end_to_end/administered.h"
#include "tests/support/paths.h"
#include "tests/support/wait.h"

namespace gslb::test::end_to_end_tests {
namespace {

using ::testing::HasSubstr;

class Guarded : public Administered {
 protected:
  static std::string probing(const char* path) {
    return fmt::format(R"({{"policy": "failover", "all_down": "servfail",
        "probe": {{"port": 8080, "path": "{}", "timeout": "5s", "interval": "5s"}},
        "endpoints": [{{"region": "eu-west-1", "addresses": "{}"}}]}})",
                       path, kEuWest);
  }
  static std::string answer_of(const std::string& label) {
    return ask(kNameserver, {.name = label + ".gslb.example.com"}).summary();
  }
  void write_team(const std::string& label, const std::string& keys) const {
    folder_.write("teams/" + label + ".yaml",
                  fmt::format("services: {{{}.gslb.example.com: {}}}", label, keys));
  }
  [[nodiscard]] Finished program(const char* name, Command arguments) const {
    arguments.insert(arguments.begin(), {program_path(name), "-c", folder_.path("gslbd.yaml")});
    return run(arguments);
  }

  const std::string whole_ = "guards: {}\nadmin: {}\n" + config({});
};

TEST_F(Guarded, AFileThatIsCutOffIsRefusedByAReloadAReplacementAndAStart) {
  gslbd_.emplace(folder_, whole_);
  EXPECT_EQ(status()["files"]["differ"], false);
  const std::string cut = whole_.substr(0, whole_.find("services:"));
  const JsonOutcome refused = reload_with(cut);
  EXPECT_EQ(refused.status, 409);
  EXPECT_THAT(refused.body["objections"].dump(), HasSubstr("cut off"));
  EXPECT_TRUE(wait_until([&] { return status()["files"]["differ"] == true; }));
  EXPECT_THAT(program("gslbd", {"--check"}).err, HasSubstr("will need --force"));
  EXPECT_EQ(program("gslbd", {"--replace"}).status, 1);

  gslbd_->crash();
  gslbd_.emplace(folder_, cut);
  EXPECT_EQ(answer_for(kBerlin), kEuWest);
  EXPECT_EQ(admin_.metric("gslbd_last_good_in_use"), 1);
  EXPECT_EQ(history_of("last_good").size(), 1);
  EXPECT_THAT(program("gslbctl", {"status"}).out, HasSubstr("Serving the last good configuration"));

  EXPECT_EQ(program("gslbctl", {"reload"}).status, 1);
  EXPECT_EQ(program("gslbctl", {"reload", "--force"}).status, 0);
  EXPECT_EQ(answer_for(kBerlin), "NXDOMAIN");
  EXPECT_EQ(status()["files"]["last_good"]["in_use"], false);
  EXPECT_EQ(api("GET", "/v1/revisions").body["revisions"][0]["forced"], true);
  EXPECT_THAT(history_of("reload").at(0).value("message", ""), HasSubstr("forced although"));
}

TEST_F(Guarded, AWriteWithAWrongProbeIsRefusedEvenWithoutTheKey) {
  write_team("a", probing("/healthz"));
  start_with_api({.rest = "include: teams/*.yaml"});
  const std::string path = "/v1/services/shop.gslb.example.com";
  EXPECT_EQ(api("PUT", path, probing("/healthz")).status, 201);
  // Only a probe that is known to pass is guarded.
  ASSERT_TRUE(wait_until(
      [&] { return api("PUT", path + "?dry_run=true", probing("/typo")).status == 409; }));
  EXPECT_THAT(api("PUT", path, probing("/typo")), HasError("HTTP 404"));
  EXPECT_EQ(answer_of("shop"), kEuWest);
  EXPECT_EQ(api("PUT", path, probing("/")).status, 200);
  EXPECT_THAT(api("PUT", path + "?force=true", probing("/typo")).body["warnings"].dump(),
              HasSubstr("forced: the changed probes"));
  EXPECT_TRUE(wait_until([&] { return answer_of("shop") == "SERVFAIL"; }));

  write_team("a", probing("/typo"));
  EXPECT_EQ(api("POST", "/v1/reload").body["objections"].size(), 0) << "reloads need the key";
}

TEST_F(Guarded, AFileThatClashesWithTheApisObjectsIsHeldBackAcrossARestart) {
  const std::string text = whole_ + "include: teams/*.yaml\n";
  const auto write_pool = [&](const char* name) {
    folder_.write("teams/a.yaml", fmt::format("pools: {{{}: {}}}", name, probing("/healthz")));
  };
  write_pool("web");
  gslbd_.emplace(folder_, text);
  ASSERT_EQ(api("PUT", "/v1/services/shop.gslb.example.com", R"({"pool": "web"})").status, 201);
  ASSERT_EQ(api("PUT", "/v1/services/pay.gslb.example.com", probing("/healthz")).status, 201);
  write_pool("renamed");
  write_team("pay", probing("/"));
  EXPECT_EQ(api("POST", "/v1/reload").body["held_back"].size(), 2);

  gslbd_->crash();
  gslbd_.emplace(folder_, text);
  EXPECT_EQ(answer_of("shop"), kEuWest);
  EXPECT_EQ(admin_.metric("gslbd_files_held_back"), 2);
  EXPECT_EQ(admin_.metric("gslbd_objects_held_back"), 0);
}

TEST_F(Guarded, ATeamsWrongProbeHoldsBackOnlyItsFileAcrossARestart) {
  const std::string text = whole_ + "include: teams/*.yaml\n";
  write_team("a", probing("/healthz"));
  folder_.write("teams/pools.yaml", fmt::format("pools: {{blue: {}, green: {}}}",
                                                probing("/healthz"), probing("/typo")));
  write_team("d", "{pool: blue}");
  gslbd_.emplace(folder_, text);
  write_team("a", probing("/typo"));
  write_team("d", "{pool: green}");
  write_team("b", probing("/healthz"));
  write_team("c", "{polcy: failover}");
  const Finished reloaded = program("gslbctl", {"reload"});
  EXPECT_EQ(reloaded.status, 0);
  EXPECT_THAT(reloaded.out, ::testing::AllOf(HasSubstr("a.yaml is held back"), HasSubstr("polcy")));

  gslbd_->crash();
  gslbd_.emplace(folder_, text);
  for (const char* label : {"a", "b", "d"}) EXPECT_EQ(answer_of(label), kEuWest) << label;
  EXPECT_EQ(admin_.metric("gslbd_files_held_back"), 3);

  write_team("d", "{pool: blue}");
  write_team("a", probing("/"));
  write_team("c", probing("/"));
  EXPECT_EQ(api("POST", "/v1/reload").body["held_back"].size(), 0);
  EXPECT_EQ(status()["files"]["held_back_count"], 0);
}

}  // namespace
}  // namespace gslb::test::end_to_end_tests
