#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>

#include "base/command_line.h"
#include "base/program.h"
#include "tests/support/certificates.h"
#include "tests/support/must.h"
#include "tests/support/network_namespace.h"
#include "tools/mock_region/mock_region.h"
#include "tools/probebench/trial.h"

namespace gslb {
namespace {

constexpr Duration kOnTime = 100ms;

struct Scenario {
  std::string_view name;
  ProbeType type;
  uint32_t endpoints;
  uint32_t hanging = 0;
  bool overloaded = false;
};

constexpr std::array kScenarios{
    Scenario{.name = "http", .type = ProbeType::kHttp, .endpoints = 5000},
    Scenario{.name = "https", .type = ProbeType::kHttps, .endpoints = 300},
    Scenario{.name = "hanging", .type = ProbeType::kHttp, .endpoints = 5000, .hanging = 1000},
    Scenario{.name = "overload", .type = ProbeType::kHttps, .endpoints = 20000, .overloaded = true},
};

TrialOutcome run_scenario(const Scenario& scenario, Duration length) {
  const test::TempFolder folder;
  const test::Certificate certificate(folder, "app.example.com");
  ProbeRequest request{.type = scenario.type, .host = "app.example.com"};
  std::optional<MockTls> tls;
  if (scenario.type == ProbeType::kHttps) {
    request.tls = TlsSettings{.ca_file = certificate.file};
    tls = MockTls{certificate.pem, certificate.key_pem};
  }
  // Listening on every address of the private network, it is all of the endpoints.
  const auto region = test::must(MockRegion::start({}, tls));

  TrialPlan plan{.first_healthy = scenario.hanging, .warm_up = 3s, .length = length};
  plan.after_warm_up = [&] { region->set_reply("/healthz", {.hang = true}); };
  for (uint32_t i = 0; i < scenario.endpoints; ++i) {
    const bool hangs = i < scenario.hanging;
    request.path = hangs ? "/healthz" : "/";
    const Check check{{request},
                      {fmt::format("127.1.{}.{}", i / 256, i % 256), region->address().port}};
    plan.checks.push_back({.id = i, .check = std::make_shared<Check>(check), .group = hangs});
  }
  return run_trial(plan);
}

// Prints one row, and returns whether the scenario's target was met.
bool report(const Scenario& scenario, const TrialOutcome& outcome, Duration length) {
  const std::vector<Duration>& lateness = outcome.lateness;
  test::must(lateness.empty() ? Status(failure("no probe finished")) : Status());
  const Duration p99 = lateness[lateness.size() * 99 / 100];
  const bool paced = scenario.overloaded ? outcome.worst_lag > 0s : p99 <= kOnTime;
  const bool met = paced && outcome.failed == 0 && outcome.down == scenario.hanging;
  const auto in_ms = [](Duration duration) { return to_seconds(duration) * 1000; };
  fmt::print("{:<9}{:>10}{:>9.0f}{:>12.1f}{:>12.1f}{:>8.0f}{:>7}{:>7}{:>6}{:>13.3f}  {}\n",
             scenario.name, scenario.endpoints, outcome.probes / to_seconds(length),
             in_ms(lateness[lateness.size() / 2]), in_ms(p99), in_ms(outcome.worst_lag),
             outcome.failed, outcome.inconclusive, outcome.down,
             in_ms(outcome.prober_cpu) / outcome.probes, met ? "met" : "MISSED");
  return met;
}

int run_bench(const std::vector<std::string>& chosen, Duration length) {
  test::must(test::enter_private_network());
  fmt::print("{:<9}{:>10}{:>9}{:>12}{:>12}{:>8}{:>7}{:>7}{:>6}{:>13}  target\n", "scenario",
             "endpoints", "probes/s", "late p50 ms", "late p99 ms", "lag ms", "failed", "unsure",
             "down", "CPU ms/probe");
  bool all_met = true;
  for (const Scenario& scenario : kScenarios) {
    if (std::ranges::find(chosen, scenario.name) == chosen.end()) continue;
    all_met = report(scenario, run_scenario(scenario, length), length) && all_met;
  }
  return all_met ? kExitOk : kExitFailed;
}

}  // namespace
}  // namespace gslb

int main(int argc, char** argv) {
  using namespace gslb;

  CLI::App app("Measures how well probes keep to a 2 s schedule, in a private network.",
               "gslb-probebench");
  std::vector<std::string> chosen;
  chosen.reserve(kScenarios.size());
  for (const Scenario& scenario : kScenarios) chosen.emplace_back(scenario.name);
  app.add_option("scenarios", chosen, "All of them by default")
      ->check(CLI::IsMember(std::vector(chosen)));
  int seconds = 6;
  app.add_option("--seconds", seconds, "Length of each, after a 3 s warm-up")
      ->check(CLI::Range(6, 600))
      ->capture_default_str();
  if (const auto status = parse_command_line(app, argc, argv)) return *status;

  try {
    return run_bench(chosen, std::chrono::seconds(seconds));
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "gslb-probebench: {}\n", error.what());
    return kExitFailed;
  }
}
