#include <gmock/gmock.h>

#include <random>

#include "base/text.h"
#include "server/guards/removals.h"
#include "server/sources/api/reload_revision.h"
#include "server/sources/api/source.h"
#include "tests/kubernetes/virtual_site.h"
#include "tests/support/rounds.h"

namespace gslb::test::kubernetes_tests {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;

constexpr const char* kOwnService =
    "services: {a.example.com: {policy: failover, endpoints: {region: e, addresses: 127.9.0.1}}}\n";

// Both clusters have a.example.com and b.example.com.
class Reloading : public VirtualSite {
 protected:
  void SetUp() override {
    load();
    list_all("east", {ingress("web", "a.example.com b.example.com", "127.1.0.1")});
    list_all("west", {ingress("web", "a.example.com b.example.com", "127.2.0.1")});
  }

  static constexpr const char* kBoth = "east=127.1.0.1 west=127.2.0.1";
};

TEST_F(Reloading, LeavesAloneWhatItDoesNotTouch) {
  const config::Configuration before = *configuration_;
  const model::Service* const was = &served("a");
  load();
  EXPECT_EQ(&served("a"), was);
  records_ = "a TXT here\n";
  load();
  EXPECT_EQ(&served("a"), was);
  EXPECT_EQ(endpoints("a"), kBoth);

  templates_ = "default: {policy: failover, ttl: 7s}";
  load();
  EXPECT_EQ(served("a").ttl, 7s);
  const auto revision =
      api::reload_revision(before, configuration_->settings, *configuration_->catalog);
  EXPECT_EQ(revision.value().changes.size(), 2) << revision->summary;
}

TEST_F(Reloading, GivesANameToTheFilesAndTakesItBack) {
  const struct {
    std::string* part;
    const char* text;
    const char* endpoints;
  } cases[] = {
      {&rest_, kOwnService, "e=127.9.0.1"},
      {&records_, "a ALIAS lb.example.net.\n", "alias=lb.example.net"},
      {&records_, "a A 127.9.0.1\n", ""},
      {&records_, "a CNAME example.net.\n", ""},
      {&records_, "a NS ns.example.net.\n", ""},
  };
  for (const auto& [part, text, want] : cases) {
    SCOPED_TRACE(text);
    *part = text;
    load();
    EXPECT_EQ(endpoints("a"), want);
    EXPECT_EQ(endpoints("b"), kBoth);
    EXPECT_THAT(problems(), HasSubstr("skipped for a.example.com"));
    part->clear();
    load();
    EXPECT_EQ(endpoints("a"), kBoth);
  }
}

TEST_F(Reloading, FollowsClustersThatAreRenamedMovedOrRemoved) {
  regions_ = "north: {location: [80, 0]}, e: {location: [0, 90]}";
  clusters_ =
      "east: {region: e, names: a.example.com}, up: {region: north, names: '*.example.com'}";
  load();
  EXPECT_EQ(endpoints("a"), "east=127.1.0.1 up=127.2.0.1");
  EXPECT_EQ(served("b").pool->regions, std::vector<geo::RegionId>{0});

  clusters_ = "east: {region: e, names: a.example.com, kinds: services}";
  load();
  EXPECT_TRUE(everything().empty());
}

TEST_F(Reloading, KeepsTheListsOfAClusterThatIsRenamedDuringARestart) {
  clusters_ = "east: {region: e, names: a.example.com}, up: {region: w, names: a.example.com}";
  ASSERT_EQ(restart(), "");
  EXPECT_EQ(endpoints("a"), "east=127.1.0.1 up=127.2.0.1");
}

TEST_F(Reloading, KeepsServicesWhoseTemplatesItDrops) {
  templates_ += ", old: {policy: failover, ttl: 7s}";
  load();
  put("east", service("c", "c.example.com", "127.1.0.3", {{"template", "old"}}));
  templates_ = "new: {policy: failover, ttl: 9s}";
  load();
  EXPECT_EQ(served("c").ttl, 7s);
  EXPECT_EQ(endpoints("a"), kBoth);
  EXPECT_THAT(problems(), HasSubstr("no template \"old\""));
  EXPECT_THAT(problems(), HasSubstr("no template \"default\""));

  remove("west", ingress("web", "", ""));
  put("west", service("c", "c.example.com", "127.2.0.3", {{"template", "old"}}));
  EXPECT_EQ(endpoints("a"), "east=127.1.0.1");
  EXPECT_EQ(endpoints("c"), "east=127.1.0.3");
  put("east", service("c", "c.example.com", "127.1.0.3", {{"template", "new"}}));
  EXPECT_EQ(served("c").ttl, 9s);
}

TEST_F(Reloading, IsObjectedToByTheGuardsIfItLosesTheClusters) {
  rest_ = "guards: {}\n";
  load();
  const config::Configuration before = *configuration_;
  clusters_.clear();
  load();
  EXPECT_TRUE(everything().empty());
  EXPECT_THAT(guards::weigh_reload(before, *configuration_),
              ::testing::Contains(::testing::AllOf(
                  Field(&guards::Objection::message, HasSubstr("2 of the 2 services")),
                  Field(&guards::Objection::file, configuration_->settings.path),
                  Field(&guards::Objection::needs_a_server, true))));
}

TEST_F(Reloading, KeepsAHoldWhileItsEndpointMayReturn) {
  templates_ = "default: {policy: failover, failback: manual, probe: {type: tcp}}";
  load();
  const steering::Drain hold{.region = "e", .service = "a.example.com", .endpoint = "east"};
  const auto is_kept = [&] {
    return discovery_.may_bring_back(hold, *configuration_->catalog->model);
  };
  remove("east", ingress("web", "", ""));
  EXPECT_TRUE(is_kept());
  remove("west", ingress("web", "", ""));
  EXPECT_FALSE(is_kept()) << "the name has gone from every cluster";
  disconnect("east");
  EXPECT_TRUE(is_kept()) << "one cannot be asked";
  clusters_ = "west: {region: w, names: '*.example.com'}";
  load();
  EXPECT_FALSE(is_kept());
}

TEST_F(Reloading, YieldsToWhatAnotherNodeHasCommitted) {
  store::ObjectSet committed;
  committed.put({store::ObjectKind::kService, "a.example.com"},
                {R"({"policy":"failover","endpoints":{"region":"e","addresses":"127.9.0.1"}})"}, 1);
  committed.put({store::ObjectKind::kRecords, "b.example.com/A"},
                {R"({"ttl":60,"data":["127.9.0.2"]})"}, 1);
  api::Source source(configuration_->settings, configuration_->catalog, {}, now_);
  Diagnostics diagnostics;
  source.follow(committed, diagnostics);
  EXPECT_EQ(diagnostics.to_string(), "");
  configuration_->set_catalog(source.catalog());
  discovery_.outdate();
  settle();
  EXPECT_THAT(everything(), ElementsAre(std::pair("a.example.com", "e=127.9.0.1")));
  EXPECT_THAT(problems(), HasSubstr("belongs to the API"));
}

TEST_F(Reloading, SaysWhatIsWrongWithTheSection) {
  const struct {
    std::string* part;
    const char* text;
    const char* message;
  } cases[] = {
      {&clusters_, "a: {names: a.example.com}", "\"region\" is required"},
      {&clusters_, "a: {region: e}", "\"names\" is required"},
      {&clusters_, "a: {region: x, names: a.example.com}", "region \"x\""},
      {&clusters_, "a: {region: e, names: a.example.com, kinds: pods}", "not services, ingresses"},
      {&clusters_, "a: {region: e, names: a.example.com, kubeconfig: nowhere}", "nowhere"},
      {&clusters_, "a: {region: e, names: a.b}, A: {region: e, names: a.b}", "twice"},
      {&templates_, "t: {policy: weighted, endpoints: []}", "the clusters supply them"},
      {&templates_, "t: {policy: weighted, pool: web}", "unknown key \"pool\""},
      {&templates_, "t: {policy: weighted, exclusive: true}",
       "t.exclusive: needs policy: failover"},
      {&templates_, "t: {policy: weighted, min_healthy: 3}", "can never be met by 2 endpoints"},
      {&templates_, "t: {policy: weighted, ttl: 5s, min_ttl: 6s}", "must be at most ttl"},
  };
  for (const auto& [part, text, message] : cases) {
    const std::string sound = std::exchange(*part, text);
    EXPECT_THAT(reload(), HasSubstr(message));
    *part = sound;
  }
}

// Whatever has come before, what is served is what a start would make of the same files and lists.
TEST_F(Reloading, EndsWhereAStartWould) {
  for (int seed = 0; seed < seed_count(3); ++seed) {
    std::mt19937 dice(seed);
    const auto pick = [&](std::initializer_list<const char*> choices) {
      return std::string(choices.begin()[dice() % choices.size()]);
    };
    for (int step = 0; step < 40; ++step) {
      const std::string cluster = pick({"east", "west"});
      const Json object =
          service(pick({"x/1", "x/2", "y/1"}), pick({"a", "b", "c.d", "*.d"}) + ".example.com",
                  pick({"127.1.0.1", "127.1.0.2 ::1", "lb.example.net", ""}),
                  {{"weight", pick({"", "0", "3", "x"})}});
      const auto move = dice() % 10;
      if (move < 4) put(cluster, object);
      if (move == 4) remove(cluster, object);
      if (move == 5) list_all(cluster, {object});
      if (move == 6) {
        records_ =
            pick({"", "b A 127.9.0.1\n", "d NS ns.example.net.\n", "b ALIAS example.net.\n"});
        rest_ = pick({"", kOwnService});
      }
      if (move == 7) {
        regions_ = pick({"e: {location: [0, 9]}, w: {location: [0, 0]}",
                         "w: {location: [0, 0]}, e: {location: [0, 9]}"});
      }
      if (move == 8) {
        zones_ = pick({"example.com: {file: zone}", "d.example.com: {nameservers: ns.example.net}",
                       "example.com: {primaries: 127.0.0.2}"});
      }
      if (zones_.starts_with("d.")) rest_.clear();
      ASSERT_EQ(move >= 6 ? reload() : "", "") << "seed " << seed << ", step " << step;
      // A zone that has just become a secondary keeps its old records until a restart.
      if (move != 9 || zones_.find("primaries") != std::string::npos) continue;
      const auto before = everything();
      ASSERT_EQ(restart(), "");
      ASSERT_EQ(everything(), before) << "seed " << seed << ", step " << step;
    }
  }
}

}  // namespace
}  // namespace gslb::test::kubernetes_tests
