#include <gmock/gmock.h>

#include "base/random.h"
#include "server/insight/stranding.h"
#include "server/steering/holds.h"
#include "server/store/stored_form.h"
#include "tests/model/virtual_server.h"
#include "tests/support/must.h"

namespace gslb::test::model_tests {
namespace {

using ::testing::IsEmpty;
using ::testing::SizeIs;

constexpr const char* kThreeInOrder = R"(
      - {region: india, addresses: 127.0.0.1}
      - {region: europe, addresses: 127.0.0.2}
      - {region: east, addresses: 127.0.0.3})";

constexpr const char* kThreeNested = "[{pool: chain}, {region: east, addresses: 127.0.0.3}]";

// A VirtualServer whose holds are kept as the daemon keeps them. Endpoints go by their last digit.
class HeldFailover : public ::testing::Test {
 protected:
  void configure(std::string_view keys, std::string_view endpoints = kThreeInOrder) {
    folder_.configure(four_regions("") + fmt::format(R"(
pools:
  pair:
    policy: weighted
    min_healthy: 2
    probe: {{type: tcp, max_cooldown: 2s}}
    endpoints: [{{region: india, addresses: 127.0.0.1}}, {{region: west, addresses: 127.0.0.4}}]
  chain:
    policy: failover
    probe: {{type: tcp, max_cooldown: 2s}}
    endpoints: [{{region: india, addresses: 127.0.0.1}}, {{region: europe, addresses: 127.0.0.2}}]
  confined:
    probe: {{type: tcp, max_cooldown: 2s}}
    geo: {{countries: {{IN: {{regions: india, strict: true}}}}}}
    endpoints: [{{region: india, addresses: 127.0.0.1}}, {{region: east, addresses: 127.0.0.3}}]
services:
  db.example.com:
    policy: failover
    probe: {{type: tcp, max_cooldown: 2s}}
    {}
    endpoints: {}
)",
                                                     keys, endpoints));
  }

  void start(std::string_view keys, std::string_view endpoints = kThreeInOrder) {
    configure(keys, endpoints);
    server_.emplace(folder_);
  }

  [[nodiscard]] steering::State state() const { return server_->engine().state(server_->now()); }

  [[nodiscard]] steering::HoldPlan plan() const {
    std::vector<model::ServiceId> services;
    if (steering::holds_failovers(state().model->pool_of(0))) services = {0};
    return plan_holds(state(), services, votes_ ? &*votes_ : nullptr, may_return_);
  }

  void review() {
    const steering::HoldPlan planned = plan();
    if (planned.empty()) return;
    std::vector<steering::Drain> orders = server_->engine().drains();
    for (const auto& [hold, why] : planned.released) std::erase(orders, hold);
    for (const steering::Drain& hold : planned.repeated) std::erase(orders, hold);
    for (const steering::Drain& hold : planned.shared)
      std::ranges::find(orders, hold)->local = false;
    for (const steering::Drain& hold : planned.made) orders.emplace_back(hold).id = next_id();
    for (const steering::Drain& hold : planned.carried) orders.emplace_back(hold).id = next_id();
    server_->send(steering::DrainsChanged{std::move(orders)});
  }

  void pass(Duration time) {
    for (const Time end = server_->now() + time; server_->now() < end; review()) {
      server_->pass(500ms);
    }
  }

  // Long enough for the probes to follow.
  void set_down(std::string_view digits) {
    server_->failing.clear();
    for (const char digit : digits) server_->failing.insert(fmt::format("127.0.0.{}", digit));
    pass(6s);
  }

  [[nodiscard]] char serving(const char* block = kMumbai) const {
    return server_->decide("db.example.com", block).addresses.front().to_string().back();
  }

  std::string next_id() { return fmt::format("hold{}", ++holds_made_); }

  ConfigFolder folder_;
  std::optional<VirtualServer> server_;
  std::optional<steering::HoldVotes> votes_;
  steering::MayReturn may_return_;
  int holds_made_ = 0;
};

TEST_F(HeldFailover, ClientsStayWithWhicheverEndpointTheyWereLastMovedTo) {
  const struct {
    std::string_view why;
    std::vector<std::string_view> down_in_turn;
    char serving;
  } cases[] = {
      {"the primary returns", {"1", ""}, '2'},
      {"both return", {"1", "12", ""}, '3'},
      {"a standby that had no clients is not held", {"2", "", "1"}, '2'},
      {"one that was down when they passed it is", {"2", "12", "1"}, '3'},
      {"a held endpoint is better than none", {"1", "23"}, '1'},
      {"a moment as the last resort does not end the hold", {"13", "23", "3"}, '2'},
      {"half a minute does", {"13", "23", "23", "23", "23", "23", "23", ""}, '1'},
  };
  for (const auto& [why, down_in_turn, want] : cases) {
    for (const char* endpoints : {kThreeInOrder, kThreeNested}) {
      start("failback: manual", endpoints);
      for (const std::string_view down : down_in_turn) set_down(down);
      EXPECT_EQ(serving(), want) << why << ", of " << endpoints;
    }
  }
}

TEST_F(HeldFailover, HoldsForClientsWhoseRuleKeepsThemFromTheFirstEndpoint) {
  start("failback: 1m\n    geo: {countries: {IN: {regions: [europe, east], strict: true}}}");
  set_down("2");
  set_down("");
  EXPECT_EQ(serving(), '3');
  EXPECT_EQ(serving(kBoston), '1');
  pass(1min);
  EXPECT_EQ(serving(), '2');
}

TEST_F(HeldFailover, HoldsOnlyWhatTheClientsOfANestedStrictRuleLost) {
  start("failback: manual", "[{pool: confined}, {region: europe, addresses: 127.0.0.2}]");
  set_down("1");
  set_down("");
  EXPECT_EQ(serving(), '2');
  EXPECT_EQ(serving(kBoston), '3');
}

TEST_F(HeldFailover, FollowsItsEndpointThroughAReloadOrARestart) {
  const auto in_india = [](std::string_view first, std::string_view second) {
    return fmt::format("[{{region: india, {}}}, {{region: india, {}}}]", first, second);
  };
  const std::string standby = "name: b, addresses: 127.0.0.2";
  for (const std::string& endpoints :
       {in_india("name: old, addresses: 127.0.0.1", standby),
        in_india("name: old, addresses: [127.0.0.1, 127.0.0.5]", standby),
        in_india("name: a, addresses: 127.0.0.5", standby),
        in_india("name: b, addresses: 127.0.0.1", "name: a, addresses: 127.0.0.2"),
        std::string("{pool: chain}")}) {
    for (const bool restarts : {false, true}) {
      SCOPED_TRACE(endpoints);
      start("failback: manual", in_india("name: a, addresses: 127.0.0.1", standby));
      set_down("1");
      set_down("");
      configure("failback: manual", endpoints);
      if (restarts) {
        server_->restart();
        server_->send(steering::Tick{});
      } else {
        ASSERT_EQ(server_->reload(), "");
      }
      EXPECT_EQ(serving(), '2') << "before the holds are reviewed";
      pass(5s);
      EXPECT_EQ(serving(), '2');
      ASSERT_THAT(state().overrides, SizeIs(1));
      EXPECT_EQ(state().overrides[0].endpoint, state().model->pool_of(0).endpoints[0].name);
      EXPECT_TRUE(plan().empty());
    }
  }
}

TEST_F(HeldFailover, IsStoredWithItsHosts) {
  start("failback: manual");
  set_down("1");
  const auto form = store::StoredForm::keeping_times();
  const std::string stored = form.encode(state().overrides.at(0), "");
  EXPECT_THAT(must(form.decode("a hold", stored, steering::Drain())).hosts,
              ::testing::ElementsAre("127.0.0.1"));
}

TEST_F(HeldFailover, AFleetsHoldKeepsItsNameUntilARolloutIsOver) {
  start("failback: manual");
  set_down("1");
  set_down("");
  votes_ = {.together_since = server_->now(), .voting = 2};
  configure("failback: manual", kThreeNested);
  ASSERT_EQ(server_->reload(), "");
  pass(10s);
  EXPECT_EQ(serving(), '2');
  EXPECT_EQ(state().overrides.at(0).endpoint, "india");
  votes_->all_alike = true;
  pass(1s);
  EXPECT_EQ(serving(), '2');
  EXPECT_EQ(state().overrides.at(0).endpoint, "chain/india");
}

TEST_F(HeldFailover, ATimeRunsFromTheLastReturnAndThroughARestart) {
  start("failback: 1m");
  set_down("1");
  set_down("");
  pass(40s);
  set_down("1");
  set_down("");
  pass(40s);
  server_->restart();
  pass(10s);
  EXPECT_EQ(serving(), '2');
  pass(10s);
  EXPECT_EQ(serving(), '1');
  EXPECT_THAT(state().overrides, IsEmpty());
}

TEST_F(HeldFailover, ATimeIsNotCutShortByANewAddress) {
  const auto primary_at = [](int last) {
    return fmt::format(
        "[{{region: india, addresses: 127.0.0.{}}}, {{region: europe, addresses: 127.0.0.2}}]",
        last);
  };
  start("failback: 20s\n    exclusive: true", primary_at(1));
  set_down("1");
  pass(30s);
  set_down("");
  configure("failback: 20s\n    exclusive: true", primary_at(5));
  ASSERT_EQ(server_->reload(), "");
  review();
  pass(5s);
  EXPECT_EQ(serving(), '2');
  pass(20s);
  EXPECT_EQ(serving(), '5');
}

TEST_F(HeldFailover, OutlastsTheAbsenceOfAnEndpointThatMayReturn) {
  for (const bool may_return : {true, false}) {
    may_return_ = [=](const steering::Drain& /*hold*/) { return may_return; };
    start("failback: manual");
    set_down("1");
    set_down("");
    for (const char* endpoints : {"{region: europe, addresses: 127.0.0.2}", kThreeInOrder}) {
      configure("failback: manual", endpoints);
      ASSERT_EQ(server_->reload(), "");
      pass(6s);
    }
    EXPECT_EQ(serving(), may_return ? '2' : '1');
  }
}

TEST_F(HeldFailover, AHeldEndpointIsNoPlaceForTheClientsOfADrain) {
  start("failback: manual", "{pool: chain}");
  const auto strands = [&](const char* region) {
    const insight::ServerState now(std::make_shared<query::Catalog>(server_->catalog()), state());
    const std::array drains{steering::Drain{.region = region}};
    return !insight::find_strandings(now, drains, {}).empty();
  };
  EXPECT_FALSE(strands("europe"));
  set_down("1");
  set_down("");
  EXPECT_TRUE(strands("europe"));
  EXPECT_FALSE(strands("india"));
}

TEST_F(HeldFailover, NeitherAStartNorADrainHoldsAnything) {
  start("failback: manual");
  server_->restart();
  EXPECT_TRUE(plan().empty());
  server_->drain({.region = "india"});
  set_down("1");
  set_down("");
  EXPECT_THAT(state().overrides, IsEmpty());
}

TEST_F(HeldFailover, APoolIsHeldWholeAndTimedByItsMinHealthy) {
  start("failback: 20s", "[{pool: pair}, {region: europe, addresses: 127.0.0.2}]");
  set_down("4");
  pass(1min);
  EXPECT_THAT(state().overrides, SizeIs(2));
  set_down("");
  EXPECT_EQ(serving(), '2');
  pass(20s);
  EXPECT_NE(serving(), '2');
}

TEST_F(HeldFailover, EndsWhenTheConfigurationNoLongerAsksForIt) {
  start("failback: manual");
  set_down("1");
  set_down("");
  configure("failback: auto");
  ASSERT_EQ(server_->reload(), "");
  review();
  EXPECT_EQ(serving(), '1');
}

TEST_F(HeldFailover, BecomesTheFleetsOnlyIfHalfOfTheNodesMadeIt) {
  for (const int others_holding : {0, 1}) {
    votes_ = {.absent = 2};
    start("failback: manual");
    set_down("1");
    set_down("");
    pass(1min);
    ASSERT_EQ(serving(), '2') << "it holds while alone";

    votes_->together_since = server_->now();
    pass(2s);
    ASSERT_TRUE(state().overrides.at(0).local) << "the first to rejoin waits for the others";
    votes_ = {votes_->together_since, true, 2, 0, {{"db.example.com india india", others_holding}}};
    pass(6s);
    EXPECT_EQ(serving(), others_holding > 0 ? '2' : '1');
    for (const steering::Drain& hold : state().overrides) EXPECT_FALSE(hold.local);
  }
}

TEST_F(HeldFailover, ATiedVoteLeavesAnExclusiveServiceOnOneEndpoint) {
  const auto hear = [&](steering::Tally others) {
    const steering::Member primary = state().health.members(state().model->pool_of(0)).front();
    server_->send(steering::VotesChanged{{{primary.target, others}}});
  };
  start("exclusive: true");
  hear({.down = 1});
  EXPECT_EQ(serving(), '1') << "on the node whose probes pass";
  hear({.up = 1});
  set_down("1");
  EXPECT_EQ(serving(), '1') << "on the node whose probes fail";

  configure("exclusive: false");
  ASSERT_EQ(server_->reload(), "");
  pass(6s);
  EXPECT_EQ(serving(), '2');
  configure("exclusive: true");
  ASSERT_EQ(server_->reload(), "");
  hear({.up = 1});
  pass(6s);
  EXPECT_EQ(serving(), '1');
  hear({.down = 1});
  EXPECT_EQ(serving(), '2') << "once both say so";
}

TEST_F(HeldFailover, ClientsNeverLeaveAHealthyEndpointForOneThatReturns) {
  for (uint64_t seed = 1; seed <= 4; ++seed) {
    Random random(seed);
    start(seed % 2 == 0 ? "failback: manual" : "failback: manual\n    exclusive: true");
    std::string down;
    for (int step = 0; step < 25; ++step) {
      const char before = serving();
      const char flipped = static_cast<char>('1' + random.next() % 3);
      const bool was_down = std::erase(down, flipped) > 0;
      if (!was_down && down.size() < 2) down += flipped;
      if (random.next() % 8 == 0) server_->restart();
      set_down(down);
      // For a last resort to keep its clients.
      if (state().table->routes[0]->pool(Family::kIpv4).best.held) pass(31s);
      SCOPED_TRACE(fmt::format("seed {}, step {}, down {}", seed, step, down));
      ASSERT_EQ(down.find(serving()), std::string::npos);
      ASSERT_TRUE(serving() == before || down.find(before) != std::string::npos);
    }
  }
}

}  // namespace
}  // namespace gslb::test::model_tests
