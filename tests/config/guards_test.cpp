#include "server/guards/probe_trial.h"
#include "server/guards/removals.h"
#include "server/steering/engine.h"
#include "tests/config/guarded_site.h"

namespace gslb::test::config_tests {
namespace {

class Guards : public GuardedSite {
 protected:
  // Only a probe of /ok passes, and none of 127.9.0.0/16.
  static probes::ProbeResult result_of(const probes::ProbeOrder& order) {
    const probes::Check& check = *order.check;
    if (check.probe.request.path.starts_with("/ok") &&
        !check.destination.host.starts_with("127.9.")) {
      return {order.id, probes::Verdict::kPassed};
    }
    return {order.id, probes::Verdict::kFailed, "HTTP 404"};
  }

  guards::ProbeTrial trial_of(const std::string& from, const std::string& to) const {
    const config::Configuration before = load(guarded_ + from);
    const config::Configuration after = load(guarded_ + to, &before);
    const Time now(1h);
    steering::Engine engine(before.catalog->model, 1, now, {});
    std::vector<probes::ProbeResult> results;
    for (const auto& order : engine.handle(steering::Tick{}, now).probes) {
      results.push_back(result_of(order));
    }
    engine.handle(steering::ProbesFinished{results}, now);
    const model::Model& next = *after.catalog->model;
    return {engine.health(), engine.model(), engine.model(), next, next};
  }

  // `keys` go with the service, and the others with each of its two endpoints.
  static std::string probed(std::string_view keys, std::string_view first = "addresses: 127.0.0.1",
                            std::string_view second = "addresses: 127.0.0.2") {
    return fmt::format(
        "services: {{a.example.com: {{policy: failover, {}, endpoints: "
        "[{{region: east, name: a, {}}}, {{region: east, name: b, {}}}]}}}}\n",
        keys, first, second);
  }

  static void expect_said(const std::vector<std::string>& messages, std::string_view want,
                          std::string_view why) {
    if (want.empty()) {
      EXPECT_THAT(messages, ::testing::IsEmpty()) << why;
    } else {
      EXPECT_THAT(messages, ::testing::ElementsAre(::testing::HasSubstr(std::string(want)))) << why;
    }
  }
};

TEST_F(Guards, WeighWhatAReloadRemoves) {
  const std::string& on = guarded_;
  const std::string off = kHead;
  const auto at = [&](const char* share) {
    return fmt::format("guards: {{max_removed: {}}}\n{}", share, off);
  };
  const struct {
    std::string why, before, after, want;
  } cases[] = {
      {"cut before services", on + services("s", 5), on, "removes 5 of the 5 services"},
      {"cut after the key", on + services("s", 1), on + "services:\n", "has no services left"},
      {"the only one, on purpose", on + services("s", 1), on + services("s", 0), ""},
      {"one of two", on + services("s", 2), on + services("s", 1), ""},
      {"at the limit", on + services("s", 10), on + services("s", 8), ""},
      {"past it", on + services("s", 10), on + services("s", 7), "3 of the 10 services"},
      {"renamed", on + services("s", 3), on + services("t", 3), "(s0.example.com, s1"},
      {"one endpoint", on + services("s", 1, 2), on + services("s", 1, 1), ""},
      {"endpoints", on + services("s", 1, 9), on + services("s", 1, 3), "6 of the 9 endpoints"},
      {"cut before guards", off + services("s", 2) + "guards: {}\n", off + services("s", 2),
       "ends before `guards`"},
      {"the running guards judge", on + services("s", 5), off, "5 of the 5 services"},
      {"guards removed", on + services("s", 2), off + services("s", 2), ""},
      {"without guards", off + services("s", 5), off, ""},
      {"the new limit judges", on + services("s", 5), at("100%"), ""},
      {"none at all", on + services("s", 9), at("0%") + services("s", 8), "1 of the 9 services"},
  };
  for (const auto& [why, from, to, want] : cases) {
    const config::Configuration before = load(from);
    expect_said(guards::messages_of(guards::weigh_reload(before, load(to, &before))), want, why);
  }
}

TEST_F(Guards, WeighZonesAndRecords) {
  const auto zones = [](std::string_view names, std::string_view file) {
    std::string text = "guards: {}\nzones:\n";
    for (const char name : names) text += fmt::format("  {}.example: {{file: {}}}\n", name, file);
    return text;
  };
  for (const int hosts : {0, 1, 2, 9, 10}) folder_.write(std::to_string(hosts), zone_with(hosts));
  const struct {
    std::string why, before, after, want;
  } cases[] = {
      {"cut off", zones("a", "10"), zones("a", "2"), "16 of the 22 records of a.example"},
      {"a tenth", zones("a", "10"), zones("a", "9"), ""},
      {"one name of a small zone", zones("a", "2"), zones("a", "1"), ""},
      {"one empty zone", zones("ab", "0"), zones("a", "0"), ""},
      {"one full zone of two", zones("ab", "10"), zones("a", "10"), "22 of the 44 records"},
      {"one of many", zones("abcdef", "10"), zones("abcde", "10"), ""},
      {"most zones", zones("abc", "0"), zones("a", "0"), "2 of the 3 zones"},
  };
  for (const auto& [why, from, to, want] : cases) {
    const config::Configuration before = load(from);
    expect_said(guards::messages_of(guards::weigh_reload(before, load(to, &before))), want, why);
  }
}

TEST_F(Guards, WeighAWriteAgainstAllThatIsServed) {
  const struct {
    std::string why, before, after, want;
  } cases[] = {
      {"the only service", services("s", 1), "", ""},
      {"most services", services("s", 5), services("s", 1), "4 of the 5 services"},
      {"a few endpoints", services("s", 1, 4), services("s", 1, 1), ""},
      {"most endpoints", services("s", 3, 3), services("s", 3, 1), "6 of the 9 endpoints"},
  };
  for (const auto& [why, from, to, want] : cases) {
    const config::Configuration before = load(kHead + from);
    const config::Configuration after = load(kHead + to, &before);
    expect_said(guards::messages_of(guards::weigh_write(*before.catalog, *after.catalog, 0.2)),
                want, why);
  }
}

TEST_F(Guards, TryProbesThatWouldReplacePassingOnes) {
  const char* good = "probe: {path: /ok}";
  const char* bad = "probe: {path: /typo}";
  const char* one = "addresses: 127.0.0.1";
  const char* dead = "addresses: 127.9.0.1";
  const char* own = "addresses: 127.0.0.2, probe: {path: /ok-sorry}";
  const char* sorry = "addresses: 127.0.0.2, probe: []";
  const char* typo = "alias: typo.example.net";
  const auto nested = [](const char* probe) {
    return fmt::format(
        "pools: {{web: {{policy: failover, {}, endpoints: {{region: east, addresses: "
        "127.0.0.1}}}}}}\n"
        "services: {{a.example.com: {{policy: failover, endpoints: "
        "[{{pool: web}}, {{region: east, name: sorry, addresses: 127.0.0.2, probe: {{path: "
        "/ok}}}}]}}}}\n",
        probe);
  };
  const struct {
    std::string why, before, after;
    size_t sent;
    std::string want;
  } cases[] = {
      {"a wrong path", probed(good), probed(bad), 2, "take it down (127.0.0.1: HTTP 404)"},
      {"a right one", probed(good), probed("probe: {path: /ok2}"), 2, ""},
      {"no probe changes", probed(good), probed("probe: {path: /ok}, ttl: 60s"), 0, ""},
      {"it was down", probed(bad), probed("probe: {path: /worse}"), 0, ""},
      {"a new service", "", probed(bad), 0, ""},
      {"a first probe", probed("ttl: 60s"), probed(bad), 0, ""},
      {"a second probe", probed(good), probed("probe: [{path: /ok}, {path: /typo}]"), 2, "down"},
      {"a push probe", probed(good), probed("probe: {type: push, name: p, expires: 1m}"), 0, ""},
      {"one endpoint stays", probed(good), probed(good, dead), 0, ""},
      {"the last good address", probed(good, one, dead), probed(good, "addresses: 127.9.0.2", dead),
       1, "down"},
      {"below the quorum", probed(good), probed("probe: {path: /ok}, min_healthy: 2", dead), 1,
       "down"},
      {"beside its own probe", probed(good, one, own), probed(bad, one, own), 1, "down"},
      {"one alias of no address", probed(good), probed(good, typo), 0, ""},
      {"only those", probed(good), probed(good, typo, typo), 0, "typo.example.net has no IPv4"},
      {"those, unprobed", probed("ttl: 9s"), probed("ttl: 9s", typo, typo), 0, "has no IPv4"},
      {"one beside a sorry page", probed(good, one, sorry), probed(good, typo, sorry), 0, "down"},
      {"a nested pool", nested(good), nested(bad), 1, "of pool web"},
  };
  for (const auto& [why, from, to, sent, want] : cases) {
    guards::ProbeTrial trial = trial_of(from, to);
    EXPECT_EQ(trial.orders().size(), sent) << why;
    for (const auto& order : trial.orders()) trial.record(result_of(order), 1min);
    EXPECT_TRUE(trial.is_over()) << why;
    std::vector<std::string> messages;
    for (const auto& failure : trial.failures()) messages.push_back(failure.message);
    expect_said(messages, want, why);
  }
}

TEST_F(Guards, ForgiveOneFailureAndEndATrialAtTheFirstPass) {
  guards::ProbeTrial trial = trial_of(probed("probe: {path: /ok}"), probed("probe: {path: /new}"));
  const std::vector<probes::ProbeOrder> orders = trial.orders();
  ASSERT_EQ(orders.size(), 2);
  EXPECT_TRUE(trial.failures().empty()) << "silence is no verdict";
  EXPECT_TRUE(trial.record(result_of(orders[0]), 1s));
  EXPECT_FALSE(trial.is_over());
  EXPECT_FALSE(trial.record({orders[0].id, probes::Verdict::kPassed}, 1s));
  EXPECT_TRUE(trial.is_over());
  EXPECT_TRUE(trial.failures().empty());
}

}  // namespace
}  // namespace gslb::test::config_tests
