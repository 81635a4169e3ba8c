#include "tools/ttl/simulation/simulation.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include "tests/support/paths.h"
#include "tests/support/temp_folder.h"
#include "tools/ttl/model/failover.h"
#include "tools/ttl/scenario_file.h"

namespace gslb::ttl::ttl_tests {
namespace {

using testing::HasSubstr;

constexpr geo::RegionId kNear = 0;
constexpr geo::RegionId kFar = 1;

constexpr std::string_view kTwoRegions = R"(
zones: {example.com: {nameservers: [ns.example.net]}}
regions:
  near: {location: [0, 0], capacity: 2000, load: {interval: 2s}}
  far: {location: [0, 90], capacity: 2000, load: {interval: 2s}}
services:
  app.example.com:
    probe: {type: tcp, port: 80}
    endpoints: [{region: near, addresses: [192.0.2.1]}, {region: far, addresses: [192.0.2.2]}]
)";

Scenario scenario_at(const std::string& path) {
  Diagnostics diagnostics;
  std::optional<Scenario> scenario = read_scenario(path, diagnostics);
  if (!diagnostics.entries().empty()) throw std::runtime_error(diagnostics.to_string());
  return *std::move(scenario);
}

// A thousand requests a second to the nearer of two regions, and whatever `keys` add.
Scenario two_regions(std::string_view keys, std::string_view config = kTwoRegions) {
  const test::TempFolder folder;
  folder.write("gslbd.yaml", config);
  return scenario_at(folder.write(
      "scenario.yaml",
      fmt::format(
          "config: gslbd.yaml\npopulations: {{all: {{near: near, rate: 1000, caches: 2000}}}}\n{}",
          keys)));
}

// The same, with nowhere else to go.
Outcome without_failover(std::string_view keys) {
  Scenario scenario = two_regions(keys);
  scenario.plan.services[0].pool.edit().endpoints.pop_back();
  return simulate(scenario);
}

Outcome shipped(std::string_view name) {
  return simulate(scenario_at(test::source_path(fmt::format("examples/scenarios/{}.yaml", name))));
}

double at_time(const Outcome& outcome, const Samples& samples, Duration time) {
  return samples.at(time / outcome.period);
}

TEST(SimulatedLatency, FollowsTheScenariosMap) {
  const test::TempFolder folder;
  folder.write("latency.map", "version 1\nKZ far\n0.0.0.0/1 near\n10.1.0.0/16 far\n");
  folder.write("served.map", "version 1\n");
  const auto traffic_far = [&](std::string_view policy) {
    folder.write("gslbd.yaml", fmt::format("{}    policy: {}\nlatency: {{map: served.map}}\n",
                                           kTwoRegions, policy));
    const Outcome outcome = simulate(scenario_at(folder.write("scenario.yaml", R"(
config: gslbd.yaml
latency_map: latency.map
duration: 2s
populations:
  by_country: {near: near, rate: 100, caches: 10, country: KZ}
  by_network: {near: near, rate: 20, caches: 10, network: 10.1.2.0/24}
  wider: {near: near, rate: 5, caches: 10, network: 10.0.0.0/8}
)")));
    return outcome.regions[kFar].traffic.back();
  };
  EXPECT_NEAR(traffic_far("latency"), 120, 1);
  EXPECT_NEAR(traffic_far("nearest"), 0, 1);
}

// It lies a fixed time after a probe, whose phase depends on the seed.
Duration time_of_a_verdict(Scenario scenario) {
  scenario.duration = 20s;
  scenario.populations[0].caches = 1;
  scenario.incidents = {{.at = 4s, .kind = Incident::Kind::kRefuse}};
  return simulate(scenario).notices.at(0).at;
}

// One run has one phase of the probe against the failure, and the model is the mean of all.
double largest_gap_to_model(const Conditions& conditions) {
  constexpr int kPhases = 8;
  constexpr Duration kWatched = 85s;
  Scenario scenario = two_regions("duration: 130s\nstep: 250ms\nfeeds: {enabled: false}");
  model::Service& service = scenario.plan.services[0];
  service.ttl = conditions.ttl;
  service.min_ttl = std::min(conditions.min_ttl, conditions.ttl);
  service.pool.edit().probes[0].timing = conditions.probe;
  scenario.populations[0].clients = conditions.clients;
  const auto kind = conditions.failure == Failure::kRefused ? Incident::Kind::kRefuse
                    : conditions.failure == Failure::kDrain ? Incident::Kind::kDrain
                                                            : Incident::Kind::kHang;

  std::map<Duration, double> stale;
  for (int phase = 0; phase < kPhases; ++phase) {
    scenario.seed = phase;
    const Duration failure = time_of_a_verdict(scenario) + 24s +
                             conditions.probe.interval * (2 * phase + 1) / 2 / kPhases;
    scenario.incidents = {{.at = failure, .kind = kind, .notice = conditions.notice}};

    const Outcome outcome = simulate(scenario);
    for (Duration time = 1s; time < kWatched; time += 1s) {
      stale[time] += at_time(outcome, outcome.regions[kNear].traffic, failure + time) / 1000;
    }
  }
  const Departure predicted = predict(conditions).departure;
  double gap = 0;
  for (const auto& [time, sum] : stale) {
    gap = std::max(gap, std::abs(sum / kPhases - predicted.stale_share(to_seconds(time))));
  }
  return gap;
}

TEST(Simulation, PopulationsFollowTheRulesOfEveryLevel) {
  const test::TempFolder folder;
  folder.write("gslbd.yaml", R"(
zones: {example.com: {nameservers: [ns.example.net]}}
regions:
  a: {location: [0, 0]}
  b: {location: [0, 10], bias: 2000km}
  c: {}
  office: {only_by_rule: true}
pools:
  inner:
    geo: {asns: {7922: office}, subdivisions: {GB-ENG: b, GB-LND: a}, default: c}
    endpoints: [{region: a, addresses: 127.1.0.1}, {region: b, addresses: 127.1.1.1},
                {region: c, addresses: 127.1.2.1}, {region: office, addresses: 127.1.3.1}]
services:
  tree.example.com: {policy: failover, endpoints: [{pool: inner}]}
  flat.example.com:
    endpoints: [{region: a, addresses: 127.1.0.1}, {region: b, addresses: 127.1.1.1}]
)");
  const std::pair<std::string_view, geo::RegionId> cases[] = {
      {"tree.example.com, near: office", 2},
      {"tree.example.com, near: a, asn: AS7922, subdivision: GB-ENG", 3},
      {"tree.example.com, near: a, subdivision: GB-ENG", 1},
      {"tree.example.com, near: c, subdivision: [GB-ENG, GB-LND]", 0},
      {"flat.example.com, near: a", 1},
      {"flat.example.com, near: c", 0},
  };
  const auto scenario_with = [&](std::string_view keys) {
    return scenario_at(folder.write(
        "scenario.yaml", fmt::format("config: gslbd.yaml\nduration: 2s\n"
                                     "populations: {{all: {{rate: 0.5, caches: 5, service: {}}}}}",
                                     keys)));
  };
  for (const auto& [keys, region] : cases) {
    const Outcome outcome = simulate(scenario_with(keys));
    EXPECT_NEAR(outcome.regions[region].traffic.back(), 0.5, 1e-6) << keys;
  }
  EXPECT_THAT([&] { scenario_with("flat.example.com, near: a, country: US, subdivision: GB-ENG"); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("is not in US")));
}

TEST(Simulation, OneCacheDividesOverTimeOnlyWhenEachQueryIsDrawnAfresh) {
  const auto mean_share_of_near = [](model::Split split, uint16_t answers) {
    Scenario scenario = two_regions("duration: 400s\nfeeds: {enabled: false}");
    scenario.populations[0].caches = 1;
    model::Service& service = scenario.plan.services[0];
    service.ttl = service.min_ttl = 1s;
    service.pool.edit().policy = model::Policy::kWeighted;
    service.pool.edit().split = split;
    service.pool.edit().answers = answers;
    const Samples traffic = simulate(scenario).regions[kNear].traffic;
    return std::reduce(traffic.begin(), traffic.end()) / traffic.size() / 1000;
  };
  EXPECT_NEAR(std::abs(mean_share_of_near(model::Split::kSubnet, 1) - 0.5), 0.5, 0.02);
  EXPECT_NEAR(mean_share_of_near(model::Split::kQuery, 1), 0.5, 0.1);
  EXPECT_NEAR(mean_share_of_near(model::Split::kSubnet, 2), 0.5, 0.1);
}

TEST(Simulation, AgreesWithTheModelWithinTwoPoints) {
  using enum Failure;
  const probes::ProbeTiming slow{.interval = 4s, .recheck = 4s, .timeout = 2s};
  const ClientClass sticky{.client_cache = 30s, .connection_lifetime = 60s};
  const std::pair<std::string_view, Conditions> cases[] = {
      {"refused", {.probe = slow, .failure = kRefused}},
      {"black hole", {.probe = slow}},
      {"client caches and connections", {.probe = slow, .clients = {sticky}}},
      {"connections that are reset", {.failure = kRefused, .clients = {sticky}}},
      {"resolver floor", {.ttl = 5s, .clients = {{.resolver_floor = 60s}}}},
      {"min_ttl", {.min_ttl = 5s, .probe = slow}},
      {"drain", {.failure = kDrain}},
      {"drain with notice", {.min_ttl = 10s, .failure = kDrain, .notice = 15s}},
      {"idle caches", {.probe = slow, .clients = {{.lookup_rate = 0.2}}}},
      {"serve-stale", {.clients = {{.lookup_rate = 0.1, .serve_stale = true}}}},
      {"tails",
       {.clients = {{.share = 0.6}, {.share = 0.3, .tail = 60s}, {.share = 0.1, .pinned = true}}}},
  };
  for (const auto& [name, conditions] : cases) {
    const double gap = largest_gap_to_model(conditions);
    EXPECT_LT(gap, 0.02) << name;
    RecordProperty(std::string(name), fmt::format("{:.4f}", gap));
  }
}

TEST(Simulation, DependsOnlyOnTheScenarioAndItsSeed) {
  Scenario scenario = two_regions("duration: 1m\nevents: {at: 5s, do: hang, region: near}");
  const Outcome first = simulate(scenario);
  EXPECT_EQ(simulate(scenario).goodput, first.goodput);
  ++scenario.seed;
  EXPECT_NE(simulate(scenario).goodput, first.goodput);
}

TEST(Simulation, ReadsResolversWithoutEcsAndWrongFeeds) {
  const auto traffic_at_home = [](std::string_view ecs, std::string_view scale) {
    const test::TempFolder folder;
    folder.write("gslbd.yaml", kTwoRegions);
    const std::string keys = fmt::format(
        "config: gslbd.yaml\nregions: {{near: {{feed_scale: {}}}}}\n"
        "populations: {{all: {{near: near, rate: 1850, caches: 500, ecs: {}}}}}\n",
        scale, ecs);
    return simulate(scenario_at(folder.write("scenario.yaml", keys))).regions[kNear].traffic.back();
  };
  EXPECT_NEAR(traffic_at_home("true", "1"), 1600, 80);
  EXPECT_NEAR(traffic_at_home("false", "1"), 1850, 1e-6);
  EXPECT_NEAR(traffic_at_home("true", "0.5"), 1850, 1e-6);
}

TEST(RetryingCallers, MultiplyByTierUnlessABudgetHoldsThem) {
  const std::pair<std::string_view, double> cases[] = {
      {"attempts: 3", 3},
      {"tiers: 3, attempts: 3", 27},
      {"tiers: 10, attempts: 2", 1024},
      {"tiers: 3, attempts: 3, budget: 0.1", 1.1},
  };
  for (const auto& [retries, factor] : cases) {
    const Outcome outcome = without_failover(fmt::format(
        "duration: 110s\nretries: {{{}}}\nevents: {{at: 1s, do: refuse, region: near}}", retries));
    EXPECT_NEAR(peak_amplification(outcome), factor, 1e-6) << retries;
  }
}

TEST(RetryingCallers, JitterSpreadsTheWaveThatFollowsABlip) {
  const auto peak = [](bool jitter) {
    return peak_amplification(without_failover(
        fmt::format("duration: 20s\nretries: {{attempts: 2, backoff: 5s, jitter: {}}}\n"
                    "events: {{at: 1s, do: refuse, region: near, for: 500ms}}",
                    jitter)));
  };
  EXPECT_NEAR(peak(false), 2, 1e-6);
  EXPECT_NEAR(peak(true), 1.1, 0.01);
}

TEST(RetryingCallers, ABreakerSparesAFailingRegionAndThenCloses) {
  const Outcome outcome = without_failover(
      "duration: 40s\nretries: {attempts: 3, breaker: {cooldown: 5s}}\n"
      "events: {at: 2s, do: refuse, region: near, for: 20s}");
  EXPECT_EQ(at_time(outcome, outcome.attempts, 5s), 0);
  EXPECT_NEAR(outcome.goodput.back(), 1000, 1);
}

TEST(Sites, UnderOverloadOneThatShedsServesItsCapacityAndOneThatQueuesNothing) {
  for (const auto& [overload, goodput] : {std::pair("shed", 2000), {"queue", 0}}) {
    const Outcome outcome =
        without_failover(fmt::format("duration: 30s\nregions: {{near: {{overload: {}}}}}\n"
                                     "events: {{at: 1s, do: flash_crowd, factor: 3}}",
                                     overload));
    EXPECT_NEAR(outcome.goodput.back(), goodput, 1e-6) << overload;
    EXPECT_LE(std::ranges::max(outcome.goodput), 2000 + 1e-6) << overload;
  }
}

TEST(Events, OverlapAndEndAsWritten) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"{at: 2, do: refuse, for: 3}", "++---+++++"},
      {"{at: 2, do: hang}, {at: 7, do: recover}", "++-----+++"},
      {"{at: 1, do: flap, period: 4}", "+--++--++-"},
      {"{at: 1, do: flap, period: 4}, {at: 6, do: recover}", "+--++-++++"},
      {"{at: 1, do: pause}, {at: 4, do: recover}", "+---++++++"},
      {"{at: 1, do: refuse, for: 3}, {at: 2, do: hang, for: 5}", "+------+++"},
      {"{at: 1, do: hang}, {at: 2, do: refuse, for: 1}", "+---------"},
      {"{at: 1, do: hang, for: 4}, {at: 2, do: recover}, {at: 4, do: hang}", "+-++------"},
  };
  for (const auto& [events, want] : cases) {
    std::string placed;
    for (const char c : events) placed += c == '}' ? ", region: near}" : std::string(1, c);
    const Outcome outcome = without_failover(fmt::format("duration: 10s\nevents: [{}]", placed));
    std::string served;
    for (Duration time = 500ms; time < 10s; time += 1s) {
      served += at_time(outcome, outcome.goodput, time) > 0 ? '+' : '-';
    }
    EXPECT_EQ(served, want) << events;
  }
}

TEST(Events, ADrainMovesItsShareAndLosesNothing) {
  const Outcome outcome = simulate(
      two_regions("duration: 4m\nevents: {at: 5s, do: drain, region: near, percent: 40, for: 1m}"));
  EXPECT_NEAR(at_time(outcome, outcome.regions[kFar].traffic, 60s), 400, 50);
  EXPECT_EQ(outcome.regions[kFar].traffic.back(), 0);
  EXPECT_NEAR(outcome.requests_lost, 0, 1e-6);
}

TEST(Events, ACrowdSpillsOnlyWhileTheFeedWorks) {
  const auto spilled = [](std::string_view other_event) {
    const auto events = fmt::format("[{{at: 30s, do: flash_crowd, factor: 2.2}}, {}]", other_event);
    return simulate(two_regions("duration: 3m\nevents: " + events)).regions[kFar].traffic.back();
  };
  EXPECT_NEAR(spilled("{at: 1s, do: feed_loss, region: near, for: 10s}"), 600, 150);
  EXPECT_EQ(spilled("{at: 1s, do: feed_loss, region: near}"), 0);
}

TEST(ShippedScenarios, MumbaiTakesAMinuteToEmptyThoughItIsDetectedInSeconds) {
  const Outcome outcome = shipped("mumbai-failover");
  ASSERT_FALSE(outcome.notices.empty());
  EXPECT_THAT(outcome.notices[0].notice.message, HasSubstr("is down"));
  EXPECT_LE(outcome.notices[0].at, 35s);
  EXPECT_NEAR(to_seconds(time_to_recover(outcome).value()), 62, 3);
  EXPECT_NEAR(outcome.requests_lost, 8000 * 34, 8000 * 1.5);
}

TEST(ShippedScenarios, APauseOutlivesItselfUnlessRetriesAreHeldAndLoadIsShed) {
  const Outcome storm = shipped("pause-retry-storm");
  EXPECT_EQ(storm.goodput.back(), 0);
  EXPECT_NEAR(storm.attempts.back() / storm.demand.back(), 3, 0.01);
  const Outcome held = shipped("pause-budget-and-shedding");
  EXPECT_LT(time_to_recover(held).value(), 1s);
  EXPECT_NEAR(peak_amplification(held), 1.1, 1e-6);
}

TEST(ShippedScenarios, RetriesAtEveryTierKeepDownWhatRetriesAtTheEdgeLetRecover) {
  const Outcome everywhere = shipped("retries-at-every-tier");
  EXPECT_NEAR(at_time(everywhere, everywhere.attempts, 19s), 27 * 3000, 100);
  EXPECT_EQ(everywhere.goodput.back(), 0);
  const Outcome edge = shipped("retries-at-the-edge");
  EXPECT_NEAR(peak_amplification(edge), 3, 1e-6);
  EXPECT_LT(time_to_recover(edge).value(), 11s);
}

TEST(ShippedScenarios, LoadFeedbackStopsTheCascade) {
  const Outcome off = shipped("cascade-without-feedback");
  EXPECT_LT(off.regions[1].collapsed_at.value(), off.regions[2].collapsed_at.value());
  EXPECT_EQ(off.goodput.back(), 0);
  const Outcome on = shipped("cascade-with-feedback");
  for (const RegionOutcome& region : on.regions) EXPECT_LT(std::ranges::max(region.utilization), 1);
  EXPECT_LT(time_to_recover(on).value(), 66s);
}

TEST(Simulation, AliasesFailOverAsFixedAddressesDo) {
  const std::string config =
      std::string(kTwoRegions.substr(0, kTwoRegions.find("endpoints:"))) +
      "endpoints: [{region: near, alias: a.example.net}, {region: far, alias: b.example.net}]";
  const char* const keys = "duration: 1m\nevents: {at: 4s, do: refuse, region: near}";
  const Outcome fixed = simulate(two_regions(keys));
  const Outcome aliased = simulate(two_regions(keys, config));
  EXPECT_EQ(aliased.notices.size(), fixed.notices.size());
  // The phase of a probe goes by its address.
  EXPECT_NEAR(aliased.requests_lost, fixed.requests_lost, fixed.requests_lost * 0.15);
}

}  // namespace
}  // namespace gslb::ttl::ttl_tests
