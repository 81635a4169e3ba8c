#include <filesystem>
#include <fstream>

#include "tests/process_end_to_end/lone_server.h"
#include "tests/support/projected_volume.h"

namespace gslb::test::process_end_to_end_tests {
namespace {

class ReloadOnChange : public LoneServer {
 protected:
  // Longer than a change takes to be noticed, to settle and to be read.
  static constexpr Duration kTimeToReact = 4s;

  static std::string watched(const std::string& rest = "") {
    return config("reload_on_change: true\nstate_dir: state\n" + rest);
  }
  static std::string team(const std::string& name, const std::string& address) {
    return fmt::format("  {}.example.com: {{endpoints: {{region: east, addresses: {}}}}}\n", name,
                       address);
  }
  static bool comes_to_give(const std::string& name, const std::string& summary) {
    return wait_until([&] { return answer(name + ".example.com") == summary; });
  }
  [[nodiscard]] double reloads(std::string_view result) const {
    return admin_.metric(fmt::format(R"(gslbd_reloads_total{{result="{}"}})", result)).value();
  }
};

TEST_F(ReloadOnChange, FollowsASwappedLinkAndRetriesARejectionOnlyWhenAFileChanges) {
  const std::string main = watched("include: [teams/*.yaml]\nguards: {}");
  project_volume(folder_, "teams", {{"a.yaml", "services:\n" + team("a", "127.0.1.1")}});
  gslbd_.emplace(folder_, main);
  project_volume(folder_, "teams",
                 {{"a.yaml", "services:\n" + team("a", "127.0.1.2")},
                  {"b.yaml", "services:\n" + team("b", "127.0.2.1")}});
  ASSERT_TRUE(comes_to_give("a", "127.0.1.2"));
  EXPECT_EQ(answer("b.example.com"), "127.0.2.1");

  // Neither of the files that these lack is known to the configuration that is served.
  folder_.write("gslbd.yaml", main + "cookies: {secret_files: late/cookie}\n");
  folder_.write("example.zone", std::string(kZone) + "$INCLUDE more.zone\n");
  ASSERT_TRUE(gslbd_->wait_for_log("reload rejected (2 errors)")) << gslbd_->log();
  ASSERT_EQ(drain_east({{"force", true}}).status, 201) << "which writes to state_dir";
  EXPECT_FALSE(wait_until([&] { return reloads("rejected") > 1; }, kTimeToReact));

  folder_.write("late/cookie", std::string(32, 'a'));
  ASSERT_TRUE(gslbd_->wait_for_log("reload rejected (1 error)")) << gslbd_->log();
  folder_.write("more.zone", "more A 127.0.3.1\n");
  ASSERT_TRUE(comes_to_give("more", "127.0.3.1"));
  EXPECT_EQ(reloads("applied"), 2);
  EXPECT_EQ(reloads("rejected"), 2);
}

TEST_F(ReloadOnChange, WaitsForAWriterThatStallsAndDoesNotRepeatAReloadThatWasAskedFor) {
  const std::string first_half = "services:\n" + team("a", "127.0.1.2");
  const std::string path = folder_.write("team.yaml", first_half + team("b", "127.0.2.1"));
  gslbd_.emplace(folder_, watched("include: team.yaml"));
  // Held open, so that the watch cannot come before the request.
  std::ofstream zone(folder_.path("example.zone"));
  zone << kZone << "new A 127.0.3.1\n" << std::flush;
  ASSERT_EQ(reload().status, 200);
  zone.close();
  EXPECT_FALSE(wait_until([&] { return reloads("applied") > 1; }, kTimeToReact));

  std::ofstream writer(path);
  writer << first_half << std::flush;
  EXPECT_FALSE(wait_until([] { return answer("b.example.com") != "127.0.2.1"; }, kTimeToReact));
  writer << team("b", "127.0.2.2");
  writer.close();
  EXPECT_TRUE(comes_to_give("b", "127.0.2.2"));
}

TEST_F(ReloadOnChange, TakesNoNewlyNamedFileThatIsStillGrowing) {
  gslbd_.emplace(folder_, watched());
  std::ofstream writer(folder_.path("more.zone"));
  folder_.write("example.zone", std::string(kZone) + "$INCLUDE more.zone\n");
  ASSERT_TRUE(wait_until([&] {
    writer << "; Still going.\n" << std::flush;
    return gslbd_->log().find("reload rejected") != std::string::npos;
  }));
  EXPECT_THAT(gslbd_->log(), ::testing::HasSubstr("more.zone may be half-written"));
  writer << "more A 127.0.3.1\n";
  writer.close();
  EXPECT_TRUE(comes_to_give("more", "127.0.3.1"));
  EXPECT_EQ(reloads("applied"), 1);
}

TEST_F(ReloadOnChange, MendsAStartFromTheLastGoodConfigurationAndCanBeTurnedOff) {
  gslbd_.emplace(folder_, watched("guards: {}"));
  gslbd_.emplace(folder_, "zones: [");
  ASSERT_EQ(answer(), kEast);
  folder_.write("gslbd.yaml", config("guards: {}"));
  ASSERT_TRUE(gslbd_->wait_for_log("reloaded as generation 2"));

  folder_.write("example.zone", std::string(kZone) + "new A 127.0.3.1\n");
  EXPECT_FALSE(wait_until([] { return answer("new.example.com") != "NXDOMAIN"; }, kTimeToReact));
}

}  // namespace
}  // namespace gslb::test::process_end_to_end_tests
