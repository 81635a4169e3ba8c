#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>

#include "base/command_line.h"
#include "base/program.h"
#include "probes/client/prober.h"
#include "tests/support/black_hole.h"
#include "tests/support/certificates.h"
#include "tests/support/must.h"
#include "tests/support/network_namespace.h"
#include "tools/mock_region/mock_region.h"
#include "tools/probebench/trial.h"

namespace gslb {
namespace {

constexpr Duration kOnTime = 100ms;

enum class Fault : uint8_t {
  kHang,       // The connection is accepted, and never answered.
  kBlackHole,  // Every packet is dropped.
};

struct Scenario {
  std::string_view name;
  probes::ProbeType type = probes::ProbeType::kHttp;
  uint32_t endpoints = 0;
  Duration interval = 2s;
  uint32_t broken = 0;  // They make up one region, and the rest another.
  Fault fault = Fault::kHang;
  Duration out_within{};
  std::optional<size_t> descriptors;
  bool overloaded = false;
};

constexpr std::array kScenarios{
    Scenario{.name = "http", .endpoints = 5000},
    Scenario{.name = "https", .type = probes::ProbeType::kHttps, .endpoints = 300},
    Scenario{.name = "hanging", .endpoints = 5000, .broken = 1000, .out_within = 5500ms},
    Scenario{.name = "overload",
             .type = probes::ProbeType::kHttps,
             .endpoints = 20000,
             .overloaded = true},
    Scenario{.name = "blackhole",
             .endpoints = 20000,
             .interval = 10s,
             .broken = 10000,
             .fault = Fault::kBlackHole,
             .out_within = 13500ms},
    Scenario{.name = "scarce",
             .endpoints = 2000,
             .broken = 1000,
             .fault = Fault::kBlackHole,
             .out_within = 20s,
             .descriptors = 1024},
};

TrialOutcome run_scenario(const Scenario& scenario, Duration length) {
  const test::TempFolder folder;
  const test::Certificate certificate(folder, "app.example.com");
  probes::ProbeRequest request{.type = scenario.type, .host = "app.example.com"};
  std::optional<MockTls> tls;
  if (scenario.type == probes::ProbeType::kHttps) {
    request.tls = probes::TlsSettings{.ca_file = certificate.file};
    tls = MockTls{certificate.pem, certificate.key_pem};
  }
  // Listening on every address of the private network, it is all of the endpoints.
  const auto region = test::must(MockRegion::start({}, tls));

  TrialPlan plan{.first_healthy = scenario.broken,
                 .warm_up = scenario.interval + 2 * probes::RecentPeak::kPeriod,
                 .length = length,
                 .concurrency = scenario.descriptors ? *scenario.descriptors / 2
                                                     : probes::Prober::claim_descriptors()};
  std::optional<test::BlackHole> hole;
  plan.after_warm_up = [&] {
    region->set_reply("/healthz", {.hang = true});
    if (scenario.fault == Fault::kBlackHole) hole.emplace("127.2.0.0/16");
  };
  for (uint32_t i = 0; i < scenario.endpoints; ++i) {
    const bool breaks = i < scenario.broken;
    request.path = breaks ? "/healthz" : "/";
    const probes::Check check{
        {request, {.interval = scenario.interval}},
        {fmt::format("127.{}.{}.{}", breaks ? 2 : 1, i / 256, i % 256), region->address().port}};
    plan.checks.push_back(
        {.id = i, .check = std::make_shared<probes::Check>(check), .group = breaks});
  }
  return run_trial(plan);
}

// Prints one row, and returns whether the scenario's target was met.
bool report(const Scenario& scenario, const TrialOutcome& outcome, Duration length) {
  const std::vector<Duration>& lateness = outcome.lateness;
  test::must(lateness.empty() ? Status(failure("no probe finished")) : Status());
  const Duration p99 = lateness[lateness.size() * 99 / 100];
  const bool paced = scenario.overloaded ? outcome.worst_lag > 0s : p99 <= kOnTime;
  const Duration out_after = outcome.last_went_down.value_or(0s);
  const bool met = paced && outcome.failed == 0 && outcome.down == scenario.broken &&
                   out_after <= scenario.out_within;
  const auto in_ms = [](Duration duration) { return to_seconds(duration) * 1000; };
  fmt::print(
      "{:<9}{:>10}{:>9.0f}{:>10.0f}{:>12.1f}{:>12.1f}{:>8.0f}{:>7}{:>7}{:>6}{:>7.1f}{:>13.3f}  "
      "{}\n",
      scenario.name, scenario.endpoints, outcome.probes / to_seconds(length),
      outcome.batches / to_seconds(length), in_ms(lateness[lateness.size() / 2]), in_ms(p99),
      in_ms(outcome.worst_lag), outcome.failed, outcome.inconclusive, outcome.down,
      to_seconds(out_after), in_ms(outcome.prober_cpu) / outcome.probes, met ? "met" : "MISSED");
  return met;
}

int run_bench(const std::vector<std::string>& chosen, Duration least_length) {
  test::must(test::enter_private_network());
  fmt::print("{:<9}{:>10}{:>9}{:>10}{:>12}{:>12}{:>8}{:>7}{:>7}{:>6}{:>7}{:>13}  target\n",
             "scenario", "endpoints", "probes/s", "batches/s", "late p50 ms", "late p99 ms",
             "lag ms", "failed", "unsure", "down", "out s", "CPU ms/probe");
  bool all_met = true;
  for (const Scenario& scenario : kScenarios) {
    if (std::ranges::find(chosen, scenario.name) == chosen.end()) continue;
    const Duration length = std::max(least_length, scenario.out_within + 500ms);
    all_met = report(scenario, run_scenario(scenario, length), length) && all_met;
  }
  return all_met ? kExitOk : kExitFailed;
}

}  // namespace
}  // namespace gslb

int main(int argc, char** argv) {
  using namespace gslb;

  CLI::App app("Measures how well probes keep to their schedule, in a private network.",
               "gslb-probebench");
  std::vector<std::string> chosen;
  chosen.reserve(kScenarios.size());
  for (const Scenario& scenario : kScenarios) chosen.emplace_back(scenario.name);
  app.add_option("scenarios", chosen, "All of them by default")
      ->check(CLI::IsMember(std::vector(chosen)));
  int seconds = 6;
  app.add_option("--seconds", seconds, "Least length of each, after its warm-up")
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
