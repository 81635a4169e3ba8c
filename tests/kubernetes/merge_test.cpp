#include <gmock/gmock.h>

#include "server/fleet/fingerprint.h"
#include "tests/kubernetes/virtual_site.h"

namespace gslb::test::kubernetes_tests {
namespace {

using Merging = VirtualSite;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Key;
using ::testing::StartsWith;

constexpr const char* kApp = "app.example.com";

Json made_in(int year, Json object) {
  object["metadata"]["creationTimestamp"] = fmt::format("{}-01-01T00:00:00Z", year);
  return object;
}

TEST_F(Merging, MakesOneServiceWithAnEndpointForEachClusterInTheirOrder) {
  load();
  const fleet::Fingerprint before = fleet::fingerprint_of(*configuration_->catalog);
  put("west",
      ingress("web", kApp, "lb.example.net", {{"weight", "0"}, {"families", "ipv6, IPv4"}}));
  put("east", service("web", " App.Example.com., b.example.com", "::1 127.1.0.1 lb.example.net"));
  EXPECT_EQ(endpoints("app"), "east=127.1.0.1,::1 west=lb.example.net*0");
  EXPECT_EQ(endpoints("b"), "east=127.1.0.1,::1");
  EXPECT_THAT(served("app").pool->endpoints[1].options->families, ElementsAre(true, true));
  EXPECT_EQ(problems(), "");
  EXPECT_EQ(fleet::fingerprint_of(*configuration_->catalog), before);

  remove("east", service("web", "", ""));
  EXPECT_THAT(everything(), ElementsAre(std::pair(kApp, "west=lb.example.net*0")));
  remove("west", ingress("web", "", ""));
  EXPECT_THAT(everything(), IsEmpty());
}

TEST_F(Merging, SkipsABadObjectAloneAndSaysWhy) {
  records_ = "mail A 127.9.0.1\nsub NS ns.example.net.\n";
  clusters_ = "east: {region: e, names: ['*.example.com', '*.example.org']}";
  rest_ =
      "services: {own.example.com: {policy: failover, endpoints: {region: e, addresses: ::1}}}\n"
      "api: {targets: {networks: 127.1.0.0/16, hosts: '*.example.com'}}";
  load();
  const char* const name = "bad.example.com";
  const char* const address = "127.1.0.2";
  const struct {
    Json object;
    const char* reason;
    const char* message;
  } cases[] = {
      {service("bad", "", address), "no_name", "give it gslbd/hostname"},
      {ingress("bad", "", address), "no_name", "names no host"},
      {service("bad", name, ""), "no_address", "has no address"},
      {patched(service("bad", name, address), R"({"spec":{"type":"NodePort"}})"), "invalid",
       "type"},
      {patched(service("bad", name, ""), R"({"status":{"loadBalancer":7}})"), "no_address",
       "has no address"},
      {service("bad", "a b.example.com", address), "invalid", "not a domain name"},
      {service("bad", std::string(5000, 'a'), address), "invalid", "over the limit"},
      {service("bad", name, address, {{"weight", "-1"}}), "invalid", "gslbd/weight"},
      {service("bad", name, address, {{"weight", "1000001"}}), "invalid", "gslbd/weight"},
      {service("bad", name, address, {{"template", "defualt"}}), "invalid", "mean \"default\""},
      {service("bad", name, address, {{"families", "ipx"}}), "invalid", "gslbd/families"},
      {service("bad", name, "169.254.1.1"), "invalid", "clients can reach"},
      {service("bad", name, "::ffff:0.0.0.0"), "invalid", "clients can reach"},
      {service("bad", name, "127.0.0.256"), "invalid", "its load balancer"},
      {service("bad", name, name), "invalid", "alias"},
      {service("bad", "a.sub.example.com", address), "invalid", "below a delegation"},
      {service("bad", name, "127.2.0.1"), "not_allowed", "api.targets.networks"},
      {service("bad", name, "lb.example.net"), "not_allowed", "api.targets.hosts"},
      {service("bad", "example.com", address), "not_allowed", "clusters.east.names"},
      {service("bad", "a.example.org", address), "not_allowed", "outside every zone"},
      {service("bad", "own.example.com", address), "taken", "the configuration file"},
      {service("bad", "mail.example.com", address), "taken", "record in its zone"},
  };
  for (const auto& [object, reason, message] : cases) {
    const Json good = service("good", "good.example.com", "127.1.0.1");
    list_all("east", {object, good});
    EXPECT_THAT(problems(),
                AllOf(StartsWith(reason), HasSubstr("default/bad in cluster east is skipped"),
                      HasSubstr(message)));
    EXPECT_THAT(everything(), ElementsAre(Key("good.example.com"), Key("own.example.com")))
        << message;
    remove("east", object);
    remove("east", good);
  }
}

TEST_F(Merging, GivesTheMetricsNoNameThatIsCutInMidCharacter) {
  load();
  std::string accents;
  for (int count = 0; count < 3000; ++count) accents += "\u00e9";
  put("east", service("long", accents.substr(0, 400), "127.1.0.1"));
  put("east", service("longer", std::string(4094, ',') + accents, "127.1.0.1"));
  EXPECT_THAT(*discovery_.view().front().problems,
              AllOf(::testing::SizeIs(2),
                    ::testing::Each(::testing::Field(&kubernetes::Problem::name, ""))));
}

TEST_F(Merging, KeepsNamesForTheirNamespaces) {
  clusters_ =
      "east: {region: e, names: '*.example.com', namespaces: {pay: [pay.example.com, "
      "example.com]}}";
  load();
  put("east", ingress("shop/web", "pay.example.com shop.example.com example.com", "127.1.0.1"));
  put("east", ingress("pay/web", "pay.example.com example.com", "127.1.0.2"));
  EXPECT_THAT(everything(), ElementsAre(std::pair("example.com", "east=127.1.0.2"),
                                        std::pair("pay.example.com", "east=127.1.0.2"),
                                        std::pair("shop.example.com", "east=127.1.0.1")));
  EXPECT_THAT(discovery_.explain("pay.example.com"),
              ElementsAre(HasSubstr("shop/web in cluster east is skipped for pay.example.com: that "
                                    "name is kept for the namespace pay"),
                          "Ingress pay/web in cluster east supplies pay.example.com"));
}

TEST_F(Merging, JoinsTheObjectsOfOneClusterUnlessTheyAreAtOdds) {
  templates_ += ", theirs: {policy: failover, ttl: 1h}";
  load();
  put("east", made_in(2020, ingress("z/first", kApp, "127.1.0.1")));
  put("east", made_in(2021, ingress("z/paths", kApp, "127.1.0.1", {{"weight", "5"}})));
  put("east", made_in(2022, ingress("other/paths", kApp, "127.1.0.1", {{"template", "theirs"}})));
  EXPECT_EQ(served("app").ttl, 30s);
  EXPECT_THAT(problems(), HasSubstr("a name has one template"));
  put("east", made_in(2022, ingress("other/paths", kApp, "127.1.0.1")));
  put("east", made_in(2023, service("z/second", kApp, "127.1.0.2", {{"weight", "5"}})));
  EXPECT_EQ(problems(), "");
  put("east", made_in(2024, service("z/canary", kApp, "127.1.0.3", {{"weight", "1"}})));
  put("east", made_in(2024, service("a/thief", kApp, "127.1.0.4", {{"weight", "5"}})));
  EXPECT_EQ(endpoints("app"), "east=127.1.0.1,127.1.0.2*5");
  EXPECT_THAT(problems(), AllOf(HasSubstr("z/first has that name, from another namespace"),
                                HasSubstr("has one weight for a name")));
}

TEST_F(Merging, ServesEveryClusterWhileTheyDifferOverTheTemplate) {
  templates_ +=
      ", slow: {policy: failover, ttl: 5m, probe: {type: https}}, fast: {policy: failover}";
  load();
  put("east", service("web", kApp, "127.1.0.1"));
  put("west", service("web", kApp, "127.2.0.1", {{"template", "slow"}}));
  EXPECT_EQ(served("app").ttl, 5min);
  EXPECT_EQ(served("app").pool->probes.at(0).request.host, kApp);
  put("east", service("web", kApp, "127.1.0.1", {{"template", "fast"}}));
  EXPECT_EQ(served("app").ttl, 30s);
  EXPECT_EQ(endpoints("app"), "east=127.1.0.1 west=127.2.0.1");
  EXPECT_THAT(problems(), HasSubstr("in cluster west is not served as it asks"));

  put("east", ingress("all", "*.apps.example.com", "127.1.0.1", {{"template", "slow"}}));
  EXPECT_EQ(served("*.apps").pool->probes.at(0).request.host, "gslbd-probe.apps.example.com");
  EXPECT_THAT(discovery_.explain("a.b.apps.example.com"),
              ElementsAre(HasSubstr("supplies *.apps")));
}

TEST_F(Merging, KeepsALiveEndpointThroughASlipInItsAnnotations) {
  load();
  put("east", service("web", kApp, "127.1.0.1", {{"weight", "7"}}));
  put("east", service("web", kApp, "127.1.0.1", {{"weight", "7O"}}));
  put("east", service("web", std::string(5000, 'a'), "127.1.0.1"));
  EXPECT_EQ(endpoints("app"), "east=127.1.0.1*7");
  list_all("east", {service("web", kApp, "127.1.0.2", {{"template", "typo"}})});
  ASSERT_EQ(restart(), "");
  EXPECT_EQ(endpoints("app"), "east=127.1.0.2*7");
  EXPECT_THAT(problems(), HasSubstr("its earlier annotations stay in force"));
  put("east", service("web", kApp, "127.1.0.2"));
  EXPECT_EQ(endpoints("app"), "east=127.1.0.2");
  EXPECT_EQ(problems(), "");
}

TEST_F(Merging, FitsATemplateToTheEndpointsThatThereAre) {
  templates_ =
      "default: {policy: weighted, min_healthy: 2, probe: {}, all_down: {addresses: [127.9.0.1, "
      "::9]}},"
      "one: {policy: failover, exclusive: true}";
  load();
  put("east", service("web", kApp, "127.1.0.1"));
  EXPECT_EQ(served("app").pool->fallback.size(), 1);

  put("west", service("db", "db.example.com", "127.2.0.1", {{"template", "one"}}));
  put("east", service("db", "db.example.com", "127.1.0.1 ::1", {{"template", "one"}}));
  EXPECT_EQ(endpoints("db"), "west=127.2.0.1");
  EXPECT_THAT(problems(), HasSubstr("default/db in cluster east is skipped"));
}

TEST_F(Merging, KeepsAServiceThatLosesTheLastEndpointOfAStrictRule) {
  templates_ =
      "default: {policy: weighted, geo: {networks: {10.0.0.0/8: {regions: w, strict: true}}}}";
  load();
  put("east", service("web", kApp, "127.1.0.1"));
  EXPECT_EQ(endpoints("app"), "");
  put("west", service("web", kApp, "127.2.0.1"));
  remove("west", service("web", "", ""));
  EXPECT_EQ(endpoints("app"), "east=127.1.0.1 west=127.2.0.1");
  EXPECT_THAT(problems(), AllOf(HasSubstr("strict rule"), HasSubstr("stays as it was")));
}

TEST_F(Merging, GivesARouteNoListenerThatIsKeptForAnotherNamespace) {
  load();
  Json edge = gateway("infra/edge", "pay.example.com blog.example.com", "127.1.0.1");
  edge["spec"]["listeners"][1]["allowedRoutes"]["namespaces"]["from"] = "All";
  list_all("east", {edge, route("blog/web", "", {{"name", "edge"}, {"namespace", "infra"}})});
  EXPECT_THAT(everything(), ElementsAre(Key("blog.example.com")));
}

TEST_F(Merging, TakesARoutesAddressesFromTheListenersThatAcceptIt) {
  load();
  put("east", gateway("infra/edge", "*.example.com www.example.com", "127.1.0.1"));
  put("east", gateway("open", "any", "lb.example.net"));
  const Json edge{{"name", "edge"}, {"namespace", "infra"}};
  const Json www = patched(edge, R"({"sectionName":"l1"})");
  const struct {
    Json object;
    const char* name;
    const char* endpoints;
    const char* problem;
  } cases[] = {
      {route("r", "a.b.example.com", edge), "a.b", "east=127.1.0.1", ""},
      {route("r", "a.example.com a.example.org", edge), "a", "east=127.1.0.1", "no listener"},
      {route("r", "*.example.com", www), "www", "east=127.1.0.1", ""},
      {route("r", "", www), "www", "east=127.1.0.1", ""},
      {route("r", "a.example.com", {{"name", "open"}}), "a", "east=lb.example.net", ""},
      {route("r", "", {{"name", "open"}}), "a", "", "names no host"},
      {route("r", "a.example.com", www), "a", "", "no listener"},
      {route("r", "a.example.com", patched(edge, R"({"port":80})")), "a", "", "no listener"},
      {route("r", "a.example.com", edge, "False"), "a", "", "no Gateway has accepted"},
      {route("r", "a.example.com", patched(edge, R"({"kind":"Service"})")), "a", "", "no Gateway"},
      {patched(route("r", "a.example.com", edge), R"({"spec":{"parentRefs":[]}})"), "a", "",
       "no Gateway"},
      {route("r", "a.example.com", {{"name", "edge"}}), "a", "", "default/edge is not in"},
  };
  for (const auto& [object, name, want, problem] : cases) {
    SCOPED_TRACE(object.dump());
    put("east", object);
    EXPECT_EQ(everything().size(), *want == '\0' ? 0 : 1);
    EXPECT_EQ(endpoints(name), want);
    EXPECT_EQ(problems().empty(), *problem == '\0');
    EXPECT_THAT(problems(), HasSubstr(problem));
  }
  put("east", route("r", "a.example.com", edge));
  put("east", gateway("infra/edge", "any", "127.1.0.9"));
  EXPECT_EQ(endpoints("a"), "east=127.1.0.9");
}

TEST_F(Merging, LeavesOutAGatewayThatOptsOut) {
  load();
  put("east", gateway("outer", "any", "127.1.0.1"));
  put("east", gateway("inner", "any", "127.1.0.2"));
  Json both = route("r", "a.example.com", {{"name", "outer"}});
  const Json inner = route("r", "a.example.com", {{"name", "inner"}});
  both["spec"]["parentRefs"].push_back(inner["spec"]["parentRefs"][0]);
  both["status"]["parents"].push_back(inner["status"]["parents"][0]);
  put("east", both);
  EXPECT_EQ(served("a").pool->endpoints.front().addresses.size(), 2);
  put("east", patched(gateway("inner", "any", "127.1.0.2"),
                      R"({"metadata": {"labels": {"gslbd/steer": "false"}}})"));
  EXPECT_EQ(endpoints("a"), "east=127.1.0.1");
}

}  // namespace
}  // namespace gslb::test::kubernetes_tests
