#include <gmock/gmock.h>

#include "server/insight/stranding.h"
#include "server/steering/trace.h"
#include "tests/model/virtual_server.h"

namespace gslb::test::model_tests {
namespace {

class Nesting : public ::testing::Test {
 protected:
  VirtualServer& serve(const std::string& text, std::string_view rules = "") {
    folder_.configure(four_regions("") + text, rules);
    return server_.emplace(folder_);
  }

  std::string messages(const std::string& text, std::string_view rules = "") {
    Diagnostics diagnostics;
    config::load_configuration(folder_.configure(four_regions("") + text, rules), diagnostics);
    return diagnostics.to_string();
  }

  // p1 holds p2, and so on.
  static std::string chain_of_pools(int length, std::string_view width = "") {
    std::string text = "services: {a.example.com: {pool: p1}}\npools:\n";
    for (int level = 1; level < length; ++level) {
      text += fmt::format("  p{}: {{policy: failover, endpoints: [{{pool: p{}}}", level, level + 1);
      for (const char name : width)
        text += fmt::format(", {{pool: p{}, name: {}}}", level + 1, name);
      text += "]}\n";
    }
    return text +
           fmt::format("  p{}: {{endpoints: {{region: east, addresses: 127.1.2.1}}}}", length);
  }

  ConfigFolder folder_;
  std::optional<VirtualServer> server_;
};

TEST_F(Nesting, MistakesAreNamedWhereTheyWereMade) {
  const std::string pools =
      "pools:\n"
      "  two: {probe: {}, endpoints: [{region: east, addresses: 127.1.2.1},"
      " {region: west, addresses: 127.1.3.1}]}\n";
  const auto service = [&](std::string_view keys) {
    return fmt::format("{}services:\n  a.example.com: {{{}}}", pools, keys);
  };
  const auto endpoint = [&](std::string_view keys) {
    return service(fmt::format("probe: {{}}, endpoints: {{region: east, {}}}", keys));
  };
  const std::string plain =
      "endpoints: [{region: east, addresses: [127.1.2.1, '::2']},"
      " {region: west, addresses: 127.1.3.1}]";
  const std::pair<std::string, const char*> cases[] = {
      {endpoint("pool: twoo"), R"(endpoints.pool: unknown pool "twoo"; did you mean "two"?)"},
      {endpoint("pool: two, addresses: 127.0.0.1"), "only addresses and an alias go together"},
      {endpoint("pool: two, probe: {port: 1}"), "is a pool, which has its own probes"},
      {endpoint("pool: two"), "probe: has no effect on nested pools"},
      {endpoint("addresses: 127.0.0.1, min_healthy: 2"), "too few addresses ever to meet"},
      {endpoint("addresses: 127.0.0.1, min_healthy: 0.5"), "a count such as 2, or a share such"},
      {endpoint("addresses: 127.0.0.1, max_share: 10"), R"("10" is not a share such as 10%)"},
      {endpoint("addresses: 127.0.0.1, families: ipv6"), "families: needs alias beside it"},
      {service("endpoints: {pool: two}"), "11:3: services.a.example.com: pool two lies in several"},
      {service("policy: failover, endpoints: [{pool: two}, {pool: two}]"),
       "give each its own name"},
      {service("policy: failover, endpoints: [{pool: two}, {region: east, cname: x.example}]"),
       "must all have addresses, or all a cname"},
      {service("min_healthy: 3, " + plain), "min_healthy: can never be met by 2 endpoints"},
      {service("min_healthy: 2, " + plain), "min_healthy: has no effect since the service has no"},
      {service("exclusive: true, " + plain), "exclusive: needs policy: failover"},
      {service("failback: 5m, " + plain), "failback: needs policy: failover"},
      {service("failback: never, " + plain), "is not auto, manual, or a time"},
      {service("policy: failover, exclusive: true, " + plain), "west has no IPv6 address"},
      {service("policy: failover, exclusive: true, answers: 2, " + plain), "divide clients"},
      {service("policy: failover, exclusive: true, endpoints: {pool: two}"),
       "while pool two may divide them; make that pool exclusive too"},
      {pools +
           "  in: {policy: failover, endpoints: [{pool: two}, {pool: two, name: b}]}\n"
           "  out: {policy: weighted, endpoints: [{pool: in}, {pool: two}]}\n"
           "services: {a.example.com: {policy: failover, failback: 1m, endpoints: {pool: out}}}",
       "can hold pool out only as a whole, for its policy, so pool in fails back at once"},
      {service("answers: 2, endpoints: {region: east, cname: x.example}"), "a name has only one"},
      {service("probe: [{type: tcp}, {}], endpoints: {region: east, addresses: 127.0.0.1,"
               " probe: {type: grpc}}"),
       "type: is that of none of the pool's probes"},
      {pools + "  a: {endpoints: {pool: b}}\n  b: {endpoints: {pool: a}}\n"
               "services: {a.example.com: {pool: a}}",
       "11:3: pools.b: pools contain each other: a contains b contains a"},
      {pools + "  self: {endpoints: {pool: self}}", "self contains self"},
      {pools +
           "  in: {all_down: servfail, probe: {}, endpoints: {region: east, addresses: '::2'}}\n"
           "services: {a.example.com: {endpoints: {pool: in}}}",
       "pools.in: all_down and priority have no effect in a nested pool"},
      {chain_of_pools(9), "8 deep"},
      {chain_of_pools(5000), "8 deep"},
      {chain_of_pools(8, "abcdefghij"), "has more than 1000 endpoints"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(messages(text), ::testing::HasSubstr(message)) << text.substr(0, 400);
  }
  EXPECT_EQ(messages(chain_of_pools(8)), "");
}

TEST_F(Nesting, AChangeToAnInnerPoolReachesEveryUserAndKeepsWhatIsKnown) {
  const auto with = [](std::string_view more) {
    return fmt::format(
        "services: {{a.example.com: {{endpoints: {{pool: outer, region: east}}}}}}\n"
        "pools:\n  outer: {{endpoints: {{pool: inner, region: east}}}}\n"
        "  inner: {{policy: failover, probe: {{}}, endpoints: [{{region: east, addresses: "
        "127.1.2.1}}"
        ", {} {{region: west, addresses: 127.1.3.1}}]}}",
        more);
  };
  VirtualServer& server = serve(with(""));
  server.set_failing({"127.1.2.1"});
  folder_.configure(four_regions("") + with("{region: india, addresses: 127.1.0.1},"));
  ASSERT_EQ(server.reload(), "");
  EXPECT_THAT(server.spread("a.example.com", kBoston),
              ::testing::ElementsAre(::testing::Key("outer/inner/india")));

  const auto refused = server.catalog().model->apply(
      {.source = "the configuration file", .removed_pools = {"inner"}});
  ASSERT_FALSE(refused);
  EXPECT_EQ(refused.error().message, "pool inner: is still used by pool outer");
}

TEST_F(Nesting, APoolBelowItsMinimumIsDownByCountOrByWeight) {
  for (const char* minimum : {"min_healthy: 2", "min_healthy: 51%", "min_healthy_weight: 50%"}) {
    VirtualServer& server =
        serve(fmt::format("services: {{a.example.com: {{policy: failover, endpoints: [{{pool: p}},"
                          " {{region: west, addresses: 127.1.3.1}}]}}}}\n"
                          "pools: {{p: {{policy: weighted, probe: {{}}, {}, endpoints: ["
                          "{{region: east, name: a, addresses: 127.1.2.1, weight: 2}},"
                          "{{region: east, name: b, addresses: 127.1.2.2}},"
                          "{{region: east, name: c, addresses: 127.1.2.3}}]}}}}",
                          minimum));
    server.set_failing({"127.1.2.1"});
    EXPECT_EQ(server.spread("a.example.com", kBoston)["west"], 0) << minimum;
    server.set_failing({"127.1.2.1", "127.1.2.2"});
    EXPECT_EQ(server.spread("a.example.com", kBoston)["west"], 250) << minimum;
  }
}

TEST_F(Nesting, TheCanariesOfTwoPoolsFallOnDifferentSubnets) {
  const std::string endpoints =
      "endpoints: [{region: east, name: stable, addresses: 127.1.2.1, weight: 9},"
      " {region: east, name: canary, addresses: 127.1.2.2, max_share: 20%}]";
  const VirtualServer& server = serve(
      fmt::format("pools: {{p: {{{0}}}}}\nservices: {{a.example.com: {{{0}}}, b.example.com: "
                  "{{pool: p}}, c.example.com: {{policy: failover, endpoints: {{pool: p}}}}}}",
                  endpoints));
  int in_both = 0;
  for (int index = 0; index < 2000; ++index) {
    const auto given = [&](const char* name) {
      return server.decide(name, kBoston, index).endpoint;
    };
    in_both += given("a.example.com") == 1 && given("b.example.com") == 1 ? 1 : 0;
    ASSERT_EQ(given("b.example.com"), given("c.example.com"));
  }
  EXPECT_NEAR(in_both, 20, 15);
}

TEST_F(Nesting, WhatACanaryMayNotTakeGoesToAStandbyOrToAllDown) {
  const auto with = [](std::string_view keys, std::string_view more) {
    return fmt::format(
        "services: {{a.example.com: {{probe: {{}}, {} endpoints: [{}"
        "{{region: east, name: stable, addresses: 127.1.2.1, weight: 9}},"
        "{{region: east, name: canary, addresses: 127.1.2.2, max_share: 20%}}]}}}}",
        keys, more);
  };
  const std::pair<std::string, const char*> cases[] = {
      {with("all_down: servfail,", ""), "SERVFAIL"},
      {with("", "{region: west, addresses: 127.1.3.1, weight: 0},"), "west"},
      {with("",
            "{region: west, addresses: 127.1.3.1},"
            "{region: east, name: spare, addresses: 127.1.2.3, weight: 0},"),
       "spare"}};
  for (const auto& [text, taker] : cases) {
    VirtualServer& server = serve(text);
    server.set_failing({"127.1.2.1"});
    std::map<std::string, int> counts = server.spread("a.example.com", kBoston);
    EXPECT_NEAR(counts["canary"], 45, 22) << taker;
    EXPECT_EQ(counts["canary"] + counts[taker], 250) << taker;
  }
}

TEST_F(Nesting, AnExclusiveServiceNamesOneEndpointInBothFamiliesAndWaitsForANewAddress) {
  const auto with = [](std::string_view address) {
    return fmt::format(
        "services: {{a.example.com: {{policy: failover, exclusive: true, probe: {{}}, endpoints: ["
        "{{region: east, addresses: [{}, 'fd00::2']}},"
        "{{region: west, addresses: [127.1.3.1, 'fd00::3']}}]}}}}",
        address);
  };
  VirtualServer& server = serve(with("127.1.2.1"));
  server.set_failing({"fd00::2"});
  EXPECT_EQ(server.decide("a.example.com", kBoston, 0, Family::kIpv6).endpoint, 0);

  Diagnostics diagnostics;
  const auto next = config::load_configuration(
      folder_.configure(four_regions("") + with("127.1.2.9")), diagnostics);
  ASSERT_TRUE(next);
  steering::Engine engine = server.engine();
  engine.handle(steering::ModelChanged{next->catalog->model}, server.now());
  EXPECT_EQ(engine.table()->decide(*next->catalog->atlas, 0, Family::kIpv4, {}).endpoint, 0);
}

TEST_F(Nesting, AnExclusiveServiceStaysWholeThroughItsPools) {
  VirtualServer& server = serve(R"(pools:
  db: {policy: failover, exclusive: true, endpoints: [{region: east, addresses: 127.1.2.1}, {region: west, addresses: 127.1.3.1}]}
  wrapped: {endpoints: {pool: db, region: east}}
  lone: {endpoints: {region: india, addresses: 127.1.0.1}}
services:
  a.example.com: {policy: failover, exclusive: true, endpoints: [{pool: wrapped}, {pool: lone}]}
  b.example.com: {policy: failover, exclusive: true, endpoints: [{pool: lone}, {pool: db}]})");
  server.drain({.region = "east", .percent = 50});
  server.drain({.region = "india", .percent = 50});
  EXPECT_EQ(server.spread("a.example.com", kBoston)["wrapped/db/east"], 250);
  EXPECT_EQ(server.spread("b.example.com", kBoston)["lone/india"], 250);
}

TEST_F(Nesting, AStrictRuleInANestedPoolCountsForAllDownAndForDrains) {
  const auto confining = [](std::string_view rules) {
    return fmt::format(
        "{{probe: {{}}, geo: {{{}: {{regions: europe, strict: true}}}}}}, endpoints: [{{region: "
        "east, addresses: 127.1.2.1}}, {{region: europe, addresses: 127.1.1.1}}]}}",
        rules);
  };
  const std::string pools =
      fmt::format("pools: {{web: {}, eu: {}, fr: {}, net: {}}}\n", confining("countries: {DE"),
                  confining("continents: {EU"), confining("countries: {FR"),
                  confining("networks: {80.128.0.0/16"));
  const std::pair<const char*, bool> cases[] = {
      {"{pool: web}", true},
      {"{pool: net}", true},
      {"[{pool: web}, {pool: eu}]", true},
      {"[{pool: web}, {pool: fr}]", false},
      {"[{pool: web}, {region: west, addresses: 127.1.3.1}]", false}};
  for (const auto& [endpoints, is_stranded] : cases) {
    SCOPED_TRACE(endpoints);
    VirtualServer& server =
        serve(fmt::format("{}services: {{a.example.com: {{policy: failover, all_down: {{addresses: "
                          "127.9.9.9}}, endpoints: {}}}}}",
                          pools, endpoints));
    const auto is_all_down = [&] { return server.engine().table()->routes[0]->is_all_down(); };
    const auto given = [&](const char* block) {
      return server.decide("a.example.com", block).addresses.front().to_string();
    };
    const insight::ServerState state(std::make_shared<query::Catalog>(server.catalog()),
                                     server.engine().state(server.now()));
    const std::array drains{steering::Drain{.region = "europe"}};
    EXPECT_EQ(!insight::find_strandings(state, drains, {}).empty(), is_stranded);
    EXPECT_FALSE(is_all_down());

    server.set_failing({"127.1.1.1"});
    EXPECT_EQ(is_all_down(), is_stranded);
    EXPECT_EQ(given(kBerlin) == "127.1.1.1", is_stranded);
    server.set_failing({"127.1.1.1", "127.1.2.1"});
    if (is_stranded) {
      EXPECT_EQ(given(kBoston), "127.9.9.9");
    }
    EXPECT_NE(given(kBerlin), "127.9.9.9");
  }
}

TEST_F(Nesting, ADrawForEachQueryIsNarrowOnlyBesideAnAnswerThatGoesByTheClient) {
  const std::pair<const char*, int> cases[] = {{"policy: nearest", 24},
                                               {"policy: weighted", 24},
                                               {"policy: weighted, split: query", 0},
                                               {"policy: failover", 0}};
  for (const auto& [keys, scope] : cases) {
    const VirtualServer& server = serve(fmt::format(
        "pools: {{in: {{{}, endpoints: [{{region: east, addresses: 127.1.2.1}}, {{region: india, "
        "addresses: 127.1.0.1}}]}}}}\nservices: {{a.example.com: {{policy: weighted, split: query, "
        "endpoints: [{{pool: in}}, {{region: west, addresses: 127.1.3.1}}]}}}}",
        keys));
    const steering::Table& table = *server.engine().table();
    const geo::Atlas& atlas = *server.catalog().atlas;
    int plain = 0;
    for (uint32_t nonce = 0; nonce < 100; ++nonce) {
      const steering::Client client{.subnet = *Prefix::parse("18.0.0.0/24"), .nonce = nonce};
      const steering::Decision decision = table.decide(atlas, 0, Family::kIpv4, client);
      plain += decision.endpoint == 2 ? 1 : 0;
      ASSERT_EQ(decision.scope, scope) << keys;
      ASSERT_EQ(table.explain(atlas, 0, Family::kIpv4, client).decision.scope, scope) << keys;
    }
    EXPECT_NEAR(plain, 50, 20) << keys;
  }
}

TEST_F(Nesting, ACnameThatOnlyAWildcardServesIsWarnedOf) {
  const std::string text = R"(services:
  "*.w.example.com": {probe: {}, endpoints: {region: east, addresses: 127.1.2.1}}
  own.w.example.com: {probe: {}, endpoints: {region: east, addresses: 127.1.2.1}}
  a.example.com: {policy: failover, endpoints: [{region: west, cname: x.example}, {region: east, cname: )";
  EXPECT_THAT(messages(text + "a.w.example.com}]}"),
              ::testing::HasSubstr("takes no health from the wildcard *.w.example.com"));
  EXPECT_EQ(messages(text + "own.w.example.com}]}"), "");
  EXPECT_THAT(messages(text + "absent.example.com}]}"),
              ::testing::HasSubstr("counts as up while it does not exist"));
}

TEST_F(Nesting, ServfailInFrontOfAFallbackIsWarnedOf) {
  EXPECT_THAT(messages(R"(services:
  a.example.com: {probe: {}, all_down: {addresses: 127.9.9.9}, endpoints: {region: east, addresses: 127.1.2.1}}
  b.example.com: {all_down: servfail, endpoints: {region: east, cname: a.example.com}})"),
              ::testing::HasSubstr("counts as down while it serves its all_down addresses"));
}

TEST_F(Nesting, StrictRulesThatLeaveAClientNothingAreWarnedOf) {
  const auto said_of = [&](std::string_view europe, std::string_view beside) {
    return messages(fmt::format(R"(pools:
  in:
    geo: {{countries: {{DE: {{regions: europe, strict: true}}}}}}
    endpoints: [{{region: east, addresses: [127.1.2.1, '::2']}}, {}]
services: {{a.example.com: {{policy: failover, endpoints: [{{pool: in}}, {}]}}}})",
                                europe, beside));
  };
  const char* west = "{region: west, addresses: [127.1.3.1, '::3']}";
  EXPECT_THAT(said_of(west, ""), ::testing::HasSubstr("leave DE no endpoint"));
  EXPECT_THAT(said_of("{region: europe, addresses: 127.1.1.1}", ""),
              ::testing::HasSubstr("leave DE no IPv6 address"));
  EXPECT_EQ(said_of(west, west), "");
}

TEST_F(Nesting, ADrainIsNotExcusedByEndpointsThatCannotTakeItsClients) {
  const std::string pools = R"(pools:
  one: {probe: {}, endpoints: {region: east, addresses: 127.1.2.1}}
  pair: {policy: weighted, probe: {}, min_healthy: 2,
         endpoints: [{region: west, addresses: 127.1.3.1}, {region: india, addresses: 127.1.0.1}]}
)";
  const struct {
    std::string_view spare, failing;
    bool is_stranded;
  } cases[] = {{"{pool: pair}", "", false},
               {"{pool: pair}", "127.1.0.1", true},
               {"{pool: pair, max_share: 10%}", "", true},
               {"{region: west, addresses: 127.1.3.1, max_share: 10%}", "", true},
               {"{pool: pair, max_share: 70%}, {pool: pair, name: b, max_share: 20%}, "
                "{pool: pair, name: c, max_share: 10%}",
                "", false},
               {"{pool: pair, max_share: 10%}", "127.1.2.1", false}};
  for (const auto& [spare, failing, is_stranded] : cases) {
    VirtualServer& server = serve(fmt::format(
        "{}services: {{a.example.com: {{policy: weighted, endpoints: [{{pool: one}}, {}]}}}}",
        pools, spare));
    server.set_failing({std::string(failing)});
    const insight::ServerState state(std::make_shared<query::Catalog>(server.catalog()),
                                     server.engine().state(server.now()));
    const std::array drains{steering::Drain{.region = "east"}};
    EXPECT_EQ(!insight::find_strandings(state, drains, {}).empty(), is_stranded)
        << spare << ' ' << failing;
  }
}

TEST_F(Nesting, ASorryPageOutranksOnlyEndpointsThatAreKnownToBeDown) {
  const std::tuple<const char*, const char*, int> cases[] = {
      {"failover", "", 0}, {"nearest", "{region: west, addresses: 127.1.3.1}", 2}};
  for (const auto& [policy, other, meanwhile] : cases) {
    VirtualServer& server = serve("");
    const auto move_to = [&, keys = policy, rest = other](const char* address) {
      folder_.configure(four_regions("") + fmt::format(R"(services:
  a.example.com: {{policy: {}, probe: {{}}, endpoints: [{{region: east, name: main, addresses: {}}},
      {{region: east, name: sorry, addresses: 127.1.2.9, probe: [], weight: 0}}, {}]}})",
                                                       keys, address, rest));
      server.inconclusive = {address};
      EXPECT_EQ(server.reload(), "");
      server.pass(1min);
      return server.decide("a.example.com", kBoston).endpoint;
    };
    EXPECT_EQ(move_to("127.1.2.1"), meanwhile) << policy;
    server.inconclusive.clear();
    server.set_failing({"127.1.2.1"});
    EXPECT_EQ(move_to("127.1.2.2"), 1) << policy;
  }
}

TEST_F(Nesting, CnamesThatNameEachOtherStillAnswer) {
  VirtualServer& server = serve(R"(services:
  a.example.com: {policy: failover, endpoints: [{region: east, cname: b.example.com}, {region: west, cname: c.example.com}]}
  b.example.com: {endpoints: {region: east, cname: a.example.com}}
  c.example.com: {probe: {}, endpoints: {region: west, addresses: 127.1.3.1}})");
  server.set_failing({"127.1.3.1"});
  EXPECT_THAT(server.spread("a.example.com", kBoston),
              ::testing::ElementsAre(::testing::Pair("east", 250)));
}

}  // namespace
}  // namespace gslb::test::model_tests
