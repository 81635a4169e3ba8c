#include <gmock/gmock.h>

#include <filesystem>

#include "server/fleet/view.h"
#include "server/latency/builder.h"
#include "server/sources/config/configuration.h"
#include "tests/geo_fixtures/geo_fixtures.h"
#include "tests/support/must.h"
#include "tests/support/temp_folder.h"

namespace gslb::test::latency_admin_tests {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST(LatencySection, MistakesAreNamed) {
  const TempFolder folder;
  folder.write("token", "0123456789abcdef\r\n");
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"{}", "needs one of `build: true`"},
      {"{build: false}", "needs one of `build: true`"},
      {"{build: true}", "no sample can arrive without `admin`"},
      {"{build: true, interval: 1ms}", "interval"},
      {"{build: true, map: a}", "cannot stand beside build"},
      {"{build: true, from: 'http://a', token_file: token}", "leads to itself is the builder"},
      {"{from: 'http://a'}", "needs token_file"},
      {"{from: 'a:8053', token_file: token}", "must start with http://"},
      {"{from: 'http://a/v1/latency/map', token_file: token}", "the builder's admin listener"},
      {"{from: 'http://me:SECRET@a', token_file: token}", "cannot hold a user or a password"},
      {"{from: 'http://a', token_file: absent}", "No such file"},
      {"{map: a, token_file: token}", "has no effect without from"},
      {"{map: a, interval: 1m}", "has no effect on a map from a file"},
  };
  for (const auto& [section, message] : cases) {
    Diagnostics diagnostics;
    config::parse_settings(
        fmt::format("zones: {{a.test: {{nameservers: ns.b.test}}}}\nlatency: {}", section),
        folder.path("gslbd.yaml"), diagnostics);
    EXPECT_THAT(diagnostics.to_string(), HasSubstr(message)) << section;
    EXPECT_THAT(diagnostics.to_string(), ::testing::Not(HasSubstr("SECRET")));
  }
}

TEST(MapLag, IsAWarningOnlyOnceTheNewerMapHasHadAMinute) {
  fleet::View view;
  view.nodes = {{.name = "builder", .latency_map = {{"new", 1000}}},
                {.name = "alike", .latency_map = {{"new", 700}}},
                {.name = "behind", .latency_map = {{"old", 700}}},
                {.name = "empty", .latency_map = fleet::MapStamp()},
                {.name = "without"}};
  fleet::find_map_lags(view.nodes, Time(1030s));
  EXPECT_THAT(view.warnings(), IsEmpty());
  fleet::find_map_lags(view.nodes, Time(1061s));
  EXPECT_THAT(view.warnings(), ElementsAre("the latency map lags on behind, empty"));
}

TEST(LatencyBuilder, PlacesClientsByTheConfiguredDatabaseThoughNothingIsSteeredByPlace) {
  const TempFolder folder;
  write_geo_database(folder.path("our.mmdb"), {{"49.36.0.0/14", 43, 77, "KZ"}});
  Diagnostics diagnostics;
  const auto loaded = config::load_configuration(folder.write("gslbd.yaml", R"(
zones: {a.test: {nameservers: ns.b.test}}
regions: {near: {location: [19, 73]}, far: {location: [53, -6]}}
geo: {databases: our.mmdb}
)"),
                                                 diagnostics);
  ASSERT_TRUE(loaded) << diagnostics.to_string();
  std::vector<std::string> warnings;
  latency::Builder builder(folder.path(), 5min, warnings);
  builder.set_regions({"near", "far"});
  const IpAddress subnet = must(IpAddress::parse("49.36.0.0"));
  Time now{std::chrono::years(60)};
  for (int view = 0; view < 3; ++view) {
    latency::Batch batch{{{subnet, "near", 200}, {subnet, "far", 50}}};
    builder.take(batch, now += 1min);
  }
  const geo::LatencyReport report = must(builder.report(*loaded->catalog->atlas, now));
  EXPECT_EQ(report.by_country.at(0).country.to_string(), "KZ");
}

// A builder that may be restarted before any build. All its clients are nearest to "near".
class StoredBuilder : public ::testing::Test {
 protected:
  StoredBuilder() { restart(); }

  void restart() {
    if (builder_) must(builder_->save());
    reopen();
  }
  void reopen() {
    warnings_.clear();
    builder_.emplace(folder_.path(), 5min, warnings_).set_regions({"near", "far"});
  }

  void measure(const char* client, double near_ms, double far_ms) {
    const IpAddress subnet = must(IpAddress::parse(client));
    for (int view = 0; view < 5; ++view) {
      latency::Batch batch{{{subnet, "near", near_ms}, {subnet, "far", far_ms}}};
      builder_->take(batch, now_ += 1min);
    }
  }
  // Returns whether there was a map.
  bool build(bool is_step = false) {
    const auto map = must(builder_->build(*atlas_, now_, is_step)).map;
    if (map) atlas_ = geo::Atlas::with_latency_map(atlas_, map, {});
    return map != nullptr;
  }
  [[nodiscard]] bool is_moved(const char* client) const {
    const geo::LatencyMap& map = *atlas_->latency_map();
    const auto entries = map.entries_for(must(IpAddress::parse(client)), {{'I', 'N'}}, "near");
    return !entries.empty() && map.regions[entries.back()->order.front()] == "far";
  }
  int builds_until_moved(const char* client, const std::function<void()>& between) {
    int builds = 0;
    for (; builds < 20 && !is_moved(client); ++builds) {
      measure(client, 200, 50);
      build();
      between();
    }
    return builds;
  }

  const TemporaryGeoDatabase database_{{{"49.36.0.0/14", 19, 73, "IN"}}};
  std::shared_ptr<const geo::Atlas> atlas_ =
      must(geo::Atlas::compile({{}, {database_.path()}, {{{19, 73}}, {{53, -6}}}}));
  TempFolder folder_;
  Time now_{std::chrono::years(60)};
  std::vector<std::string> warnings_;
  std::optional<latency::Builder> builder_;
};

TEST_F(StoredBuilder, RestartsNeitherLengthenNorShortenAHold) {
  EXPECT_FALSE(build());
  measure("49.36.0.0", 50, 200);
  EXPECT_TRUE(build());
  const int undisturbed = builds_until_moved("49.37.0.0", [] {});
  EXPECT_EQ(undisturbed, geo::BuildRules().hold_builds);
  EXPECT_EQ(builds_until_moved("49.38.0.0", [this] { restart(); }), undisturbed);
  EXPECT_THAT(warnings_, IsEmpty());
}

TEST_F(StoredBuilder, StepsDoNotShortenAHold) {
  measure("49.36.0.0", 50, 200);
  build();
  EXPECT_EQ(builds_until_moved("49.37.0.0", [this] { build(/*is_step=*/true); }),
            geo::BuildRules().hold_builds);
}

TEST_F(StoredBuilder, ADamagedFileCostsOnlyItself) {
  measure("49.36.0.0", 200, 50);
  build();
  must(builder_->save());
  folder_.write(latency::kHoldsFile, "gslbd latency holds 2 \n");
  reopen();
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("latency.holds")));
  EXPECT_EQ(builder_->view().subnets, 1);
  EXPECT_TRUE(build());
  EXPECT_TRUE(is_moved("49.36.0.0"));
}

TEST_F(StoredBuilder, AMapOutlivesItsLostSamplesForAsLongAsTheyWouldHave) {
  measure("49.36.0.0", 200, 50);
  build();
  must(builder_->save());
  std::filesystem::remove(folder_.path(latency::kSamplesFile));
  reopen();
  EXPECT_FALSE(build());
  for (int day = 0; day < 40; ++day, now_ += 24h) {
    measure("49.37.0.0", 50, 200);
    build();
    restart();
    if (day >= 30) continue;
    EXPECT_TRUE(is_moved("49.36.0.0")) << day;
  }
  EXPECT_FALSE(is_moved("49.36.0.0"));
}

}  // namespace
}  // namespace gslb::test::latency_admin_tests
