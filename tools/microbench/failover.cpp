#include <benchmark/benchmark.h>

#include "tools/microbench/benchmarks.h"
#include "tools/ttl/client_mix.h"
#include "tools/ttl/report/findings.h"
#include "tools/ttl/scenario_file.h"
#include "tools/ttl/simulation/simulation.h"

namespace gslb {
namespace {

std::string example_path(std::string_view name) {
  return fmt::format("{}/examples/scenarios/{}", GSLB_SOURCE_DIR, name);
}

template <typename Finding>
void render_reports(const Finding& finding) {
  const ttl::Report report = report_on(finding);
  benchmark::DoNotOptimize(to_text(report) + to_html(report) + to_json(finding));
}

// With every term that costs time: min_ttl, client caches, connections and a tail.
void measure_model(benchmark::State& state) {
  for ([[maybe_unused]] const auto iteration : state) {
    Diagnostics diagnostics;
    const auto mix = ttl::read_client_mix_file(example_path("clients/mixed.yaml"), diagnostics);
    CHECK(mix.has_value());
    render_reports(ttl::forecast({.conditions = {.ttl = 60s, .min_ttl = 5s, .clients = *mix},
                                  .request_rate = 8000,
                                  .anycast = 10s}));
  }
}

// A region fails while load feedback is on, so most answers are shared out by hash.
void measure_simulation(benchmark::State& state) {
  for ([[maybe_unused]] const auto iteration : state) {
    Diagnostics diagnostics;
    auto scenario = ttl::read_scenario(example_path("cascade-with-feedback.yaml"), diagnostics);
    CHECK(scenario.has_value());
    scenario->duration = 1h;
    model::Service& service = scenario->plan.services.front();
    service.ttl = service.min_ttl = std::chrono::seconds(state.range(0));
    for (ttl::Population& population : scenario->populations) {
      population.caches = 100'000 / scenario->populations.size() + 1;
    }
    render_reports(ttl::Run{*scenario, ttl::simulate(*scenario)});
  }
}

}  // namespace

void register_failover() {
  benchmark::RegisterBenchmark("ttl_model", measure_model)->Unit(benchmark::kMillisecond);
  benchmark::RegisterBenchmark("ttl_simulate_hour_of_100k_caches", measure_simulation)
      ->ArgName("ttl")
      ->Arg(30)
      ->Unit(benchmark::kMillisecond);
}

}  // namespace gslb
