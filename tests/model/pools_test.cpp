#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <filesystem>

#include "server/model/names.h"
#include "tests/model/virtual_server.h"

namespace gslb::test::model_tests {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

constexpr const char* kWebPool = R"(pools:
  web:
    probe: {path: /healthz}
    endpoints: [{region: india, addresses: 127.1.0.1}, {region: europe, addresses: 127.1.1.1}]
)";
constexpr const char* kTwoUsers =
    "services: {a.example.com: {pool: web}, b.example.com: {pool: Web, ttl: 5s}}\n";

std::string messages_about(const ConfigFolder& folder) {
  Diagnostics diagnostics;
  config::load_configuration(folder.path("gslbd.yaml"), diagnostics);
  return diagnostics.to_string();
}

TEST(SharedPools, AreProbedAndAnnouncedOnceAndKeepEachServicesTtl) {
  const ConfigFolder folder;
  folder.configure(four_regions("") + kWebPool + kTwoUsers);
  VirtualServer server(folder);
  EXPECT_EQ(server.probes["127.1.0.1"], 1);
  EXPECT_EQ(server.decide("a.example.com", kMumbai).ttl, 30);
  EXPECT_EQ(server.decide("b.example.com", kMumbai).ttl, 5);

  server.set_failing({"127.1.0.1"});
  ASSERT_EQ(server.notices.size(), 1);
  EXPECT_EQ(server.notices[0].message, "pool web in india (127.1.0.1) is down: refused");
  for (const char* name : {"a.example.com", "b.example.com"}) {
    EXPECT_THAT(server.spread(name, kMumbai), ElementsAre(Pair("europe", 250)));
  }
}

TEST(SharedPools, ADrainOfOneServiceTouchesOnlyThat) {
  const ConfigFolder folder;
  folder.configure(four_regions() + kWebPool +
                   "services: {a.example.com: {pool: web}, b.example.com: {pool: web}}");
  VirtualServer server(folder);
  server.drain({.region = "india", .service = "a.example.com"});
  EXPECT_THAT(server.spread("a.example.com", kMumbai), ElementsAre(Pair("europe", 250)));
  EXPECT_THAT(server.spread("b.example.com", kMumbai), ElementsAre(Pair("india", 250)));
  server.pass(1s);
  server.lift_drains();
  EXPECT_LT(server.spread("a.example.com", kMumbai)["india"], 50);
  EXPECT_THAT(server.spread("b.example.com", kMumbai), ElementsAre(Pair("india", 250)));
}

TEST(SharedPools, AServiceThatMovesIntoOneKeepsItsVerdicts) {
  const ConfigFolder folder;
  folder.configure(four_regions("") + R"(services: {a.example.com: {probe: {}, endpoints:
    [{region: india, addresses: 127.1.0.1}, {region: europe, addresses: 127.1.1.1}]}})");
  VirtualServer server(folder, {"127.1.0.1"});
  server.notices.clear();
  folder.configure(four_regions("") + kWebPool + kTwoUsers);
  ASSERT_EQ(server.reload(), "");
  EXPECT_THAT(server.notices, ::testing::IsEmpty()) << "it was known to be down";
}

TEST(SharedPools, AServiceThatComesBackToOneFollowsTheDrainsOfMeanwhile) {
  const ConfigFolder folder;
  const auto put_a_on = [&](std::string_view pool) {
    folder.configure(four_regions("") + kWebPool +
                     "  other: {endpoints: {region: east, addresses: 127.1.2.1}}\n" +
                     fmt::format("services: {{a.example.com: {{pool: {}}}, ", pool) +
                     "b.example.com: {pool: web}}");
  };
  put_a_on("web");
  VirtualServer server(folder);
  server.drain({.region = "india", .service = "a.example.com"});
  put_a_on("other");
  ASSERT_EQ(server.reload(), "");
  server.lift_drains();
  put_a_on("web");
  ASSERT_EQ(server.reload(), "");
  EXPECT_THAT(server.spread("a.example.com", kMumbai), ElementsAre(Pair("india", 250)));
}

TEST(SharedPools, MovingIntoOneStartsNothingSlowly) {
  const ConfigFolder folder;
  folder.configure(four_regions() + R"(services:
  a.example.com: {endpoints: {region: europe, addresses: 127.1.1.1}}
  b.example.com:
    endpoints: [{region: india, addresses: 127.1.0.1}, {region: europe, addresses: 127.1.1.1}])");
  VirtualServer server(folder);
  folder.configure(four_regions() + kWebPool + kTwoUsers);
  ASSERT_EQ(server.reload(), "");
  EXPECT_THAT(server.spread("b.example.com", kMumbai), ElementsAre(Pair("india", 250)));
}

TEST(SharedPools, MistakesAreNamedWhereTheyWereMade) {
  const std::pair<std::string, const char*> cases[] = {
      {"services: {a.example.com: {pool: wev}}",
       R"(12:28: services.a.example.com.pool: unknown pool "wev"; did you mean "web"?)"},
      {"services: {a.example.com: {pool: web, policy: failover}}",
       "a.example.com.policy: cannot stand beside pool"},
      {"services: {a.example.com: {ttl: 5s}}", "endpoints"},
      {"services: {}", "warning: pools.web: no service uses it"},
      {"admin: {}", "warning: pools.web: no service in the files uses it"},
      {"  other: {ttl: 5s, endpoints: {region: east, addresses: 127.0.0.1}}", R"(key "ttl")"},
      {"  Web: {endpoints: {region: east, addresses: 127.0.0.1}}", "the first is on line 9"},
      {"  cdn: {endpoints: {region: east, cname: a.example.com}}\n"
       "services: {a.example.com: {pool: cdn}}",
       "a.example.com.pool: has the service's own name as a cname"},
      {"  tls: {probe: {type: https}, endpoints: {region: east, addresses: 127.0.0.1}}",
       "pools.tls.probe: has no host"},
      {"  far: {geo: {countries: {DE: {regions: west, strict: true}}},"
       " endpoints: {region: east, addresses: 127.0.0.1}}\nservices: {a.example.com: {pool: far}}",
       "13:12: services.a.example.com: the strict rule for DE in pool far leaves its clients no"},
  };
  const ConfigFolder folder;
  for (const auto& [text, message] : cases) {
    folder.configure(four_regions("") + kWebPool + text);
    EXPECT_THAT(messages_about(folder), HasSubstr(message)) << text;
  }
}

TEST(Include, TakesPoolsAndServicesFromEachFileInAnyOrder) {
  const ConfigFolder folder;
  folder.write("teams/a.yaml", kTwoUsers);
  folder.write("teams/z.yaml", kWebPool);
  folder.write("teams/.a.yaml.swp.yaml", "{");
  folder.configure(four_regions("") + "include: [teams/*.yaml, teams/a.yaml, '*.yaml']");
  VirtualServer server(folder);
  EXPECT_EQ(server.catalog().model->services.size(), 2);

  folder.write("teams/new.yaml", "services: {c.example.com: {pool: web}}");
  std::filesystem::remove(folder.path("teams/a.yaml"));
  EXPECT_THAT(server.reload(), HasSubstr("teams/a.yaml")) << "it is named without a wildcard";
  folder.configure(four_regions("") + "include: teams/*.yaml");
  ASSERT_EQ(server.reload(), "");
  EXPECT_THAT(model::names_of(server.catalog().model->services), ElementsAre("c.example.com"));
}

TEST(Include, MistakesAreNamedInTheirOwnFiles) {
  const std::pair<const char*, const char*> cases[] = {
      {"services: {b.example.com: {pool: web}}", "gslbd.yaml:"},
      {"services: {b.example.com: {pool: web}}", "is given twice; the first is at "},
      {"regions: {}", R"(team.yaml:1:1: unknown key "regions")"},
      {"include: more.yaml", R"(team.yaml:1:1: unknown key "include")"},
      {"services: {c.example.com: {pool: nil}}", "team.yaml:1:28: services.c.example.com.pool"},
      {"services: {c.example.com: {endpoints: {region: east, addresses: 127.0.0.1}}}",
       "the strict rule for DE at "},
  };
  const ConfigFolder folder;
  folder.configure(four_regions("") + kWebPool + kTwoUsers + "include: team.yaml",
                   "countries: {DE: {regions: europe, strict: true}}");
  for (const auto& [text, message] : cases) {
    folder.write("team.yaml", text);
    EXPECT_THAT(messages_about(folder), HasSubstr(message)) << text;
  }
}

TEST(Include, AMissingFolderIsAnErrorAndAnEmptyOneAWarning) {
  const ConfigFolder folder;
  folder.configure(four_regions("") + "include: teams/*.yaml");
  EXPECT_THAT(messages_about(folder), HasSubstr("include: there is no folder"));
  folder.write("teams/README", "");
  EXPECT_THAT(messages_about(folder), HasSubstr("warning: include: matches no file"));
}

TEST(Include, DoesNotWaitForAPipe) {
  const ConfigFolder folder;
  ASSERT_EQ(mkfifo(folder.path("team.yaml").c_str(), 0600), 0);
  folder.configure("include: 't*.yaml'");
  EXPECT_THAT(messages_about(folder), HasSubstr("team.yaml"));
}

TEST(Include, WorksInAFolderWhoseNameLooksLikeAPattern) {
  const ConfigFolder folder;
  folder.write("[prod]/teams/a.yaml", std::string(kWebPool) + kTwoUsers);
  const std::string path =
      folder.write("[prod]/gslbd.yaml", "zones: {example.com: {nameservers: ns.example.net}}\n" +
                                            four_regions("") + "include: teams/*.yaml");
  Diagnostics diagnostics;
  const std::optional<config::Settings> settings = config::read_settings(path, diagnostics);
  ASSERT_TRUE(settings) << diagnostics.to_string();
  EXPECT_EQ(settings->model->services.size(), 2);
}

}  // namespace
}  // namespace gslb::test::model_tests
