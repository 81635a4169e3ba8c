// Measures gslbd beside other geo nameservers. docs/performance.md describes the method.

#include <CLI/CLI.hpp>
#include <filesystem>

#include "base/command_line.h"
#include "base/program.h"
#include "tests/support/must.h"
#include "tests/support/network_namespace.h"
#include "tools/bench/parts.h"

namespace gslb::bench {
namespace {

const std::vector<std::pair<std::string, void (*)(const Bench&)>> kParts{
    {"sockets", measure_sockets},   {"xdp", measure_xdp},
    {"scale", measure_scale},       {"signed", measure_signed},
    {"floods", measure_floods},     {"tcp", measure_tcp},
    {"large", measure_large},       {"memory", measure_memory},
    {"fleet", measure_fleet},       {"blackhole", measure_blackhole},
    {"changes", measure_changes},   {"soak", measure_soak},
    {"transfer", measure_transfer}, {"kubernetes", measure_kubernetes},
    {"latency", measure_latency}};

bool runs_by_default(std::string_view part) {
  return part != "fleet" && part != "changes" && part != "blackhole" && part != "soak" &&
         part != "kubernetes";
}

constexpr Effort kQuickEffort{.services = 10,
                              .many_services = 20,
                              .clients = 1000,
                              .starts = 1,
                              .rounds = 1,
                              .round = 50ms,
                              .flood = 40ms,
                              .idle_connections = 20,
                              .idle = 50ms,
                              .reloads = 2,
                              .unread_scrapes = 2,
                              .soak = 0s};

void run_parts(const std::string& database, const Effort& effort,
               const std::vector<std::string>& only, const std::string& other_gslbd) {
  test::must(test::enter_private_network());
  const test::TempFolder folder;
  if (database.empty()) fmt::print("No City database was given, so a small made-up one is used.\n");
  Bench bench{effort};
  bench.scenario = {database.empty() ? folder.write("city.mmdb", synthetic_database())
                                     : std::filesystem::absolute(database).string(),
                    effort.services, make_regions(6)};
  bench.clients = sample_clients(bench.scenario.database, effort.clients);
  bench.workload = steered_queries(bench.scenario, bench.clients);
  if (!other_gslbd.empty()) return measure_against(bench, other_gslbd);
  for (const auto& [name, measure] : kParts) {
    if (only.empty() ? runs_by_default(name) : std::ranges::count(only, name) > 0) measure(bench);
  }
}

int run_program(int argc, char** argv) {
  CLI::App app("Measures gslbd beside gdnsd, Knot and PowerDNS, in a private network",
               "gslb-bench");
  std::string database;
  std::string other_gslbd;
  std::string echo;
  std::string xdp_echo;
  std::vector<std::string> only;
  bool quick = false;
  Effort effort;
  int64_t soak_minutes = effort.soak / 1min;
  app.add_option("database", database, "A City database in MaxMind's schema")
      ->check(CLI::ExistingFile);
  auto* const parts = app.add_option("--only", only,
                                     "Run just these parts; fleet, changes, blackhole, kubernetes "
                                     "and soak run only when named")
                          ->delimiter(',')
                          ->allow_extra_args(false)
                          ->check(CLI::IsMember(kParts));
  app.add_option("--against", other_gslbd, "Only compare the cost of an answer with this gslbd's")
      ->check(CLI::ExistingFile)
      ->excludes(parts);
  auto* const rounds = app.add_option("--rounds", effort.rounds, "Turns that each server gets")
                           ->check(CLI::Range(1, 1000));
  auto* const minutes = app.add_option("--soak-minutes", soak_minutes, "The length of the soak")
                            ->capture_default_str()
                            ->check(CLI::Range(1, 7 * 24 * 60));
  app.add_flag("--quick", quick, "Only check that it all runs; the figures mean nothing")
      ->excludes(rounds, minutes);
  app.add_option("--echo", echo)->group("");
  app.add_option("--xdp-echo", xdp_echo)->group("");
  if (const auto status = parse_command_line(app, argc, argv)) return *status;
  if (minutes->count() > 0 && std::ranges::count(only, "soak") == 0) {
    fmt::print(stderr, "gslb-bench: --soak-minutes needs --only soak\n");
    return kExitUsage;
  }
  effort.soak = soak_minutes * 1min;

  if (!echo.empty()) run_echo(test::must(SocketAddress::parse(echo)));
  if (!xdp_echo.empty()) run_xdp_echo(test::must(SocketAddress::parse(xdp_echo)));
  run_parts(database, quick ? kQuickEffort : effort, only, other_gslbd);
  return kExitOk;
}

}  // namespace
}  // namespace gslb::bench

int main(int argc, char** argv) {
  try {
    return gslb::bench::run_program(argc, argv);
  } catch (const std::exception& error) {
    fmt::print(stderr, "gslb-bench: {}\n", error.what());
    return gslb::kExitFailed;
  }
}
