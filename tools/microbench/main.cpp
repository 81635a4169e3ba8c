#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "base/program.h"
#include "geo/databases.h"
#include "tools/microbench/benchmarks.h"

namespace {

void print_usage() {
  fmt::print(
      "Usage: gslb-microbench [GEO_DATABASE] [FLAG...]\n"
      "Times answers, changes, zone loading and gslb-ttl, by default on the bundled database.\n\n");
  benchmark::PrintDefaultHelp();
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv, print_usage);
  if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
    print_usage();
    return gslb::kExitUsage;
  }
  const std::string database = argc == 2 ? argv[1] : gslb::geo::bundled_database_path();
  if (const auto opened = gslb::geo::GeoDatabases::open({&database, 1}); !opened) {
    fmt::print(stderr, "{}\n", opened.error().message);
    return gslb::kExitFailed;
  }

  // First, because the peak memory that it reports is the whole process's.
  gslb::register_zone_load();
  gslb::register_respond({}, database);
  gslb::register_respond({.map_entries = 100'000}, database);
  gslb::register_respond({.is_signed = true}, database);
  gslb::register_respond({.services = 10'000, .regions = 60}, database);
  for (const size_t services : {10, 1'000}) {
    for (const auto shape : {gslb::ServiceShape::kPairs, gslb::ServiceShape::kNested}) {
      gslb::register_respond({.services = services, .shape = shape}, database);
    }
  }
  gslb::register_changes(database);
  gslb::register_drain_checks(database);
  gslb::register_latency_build(database);
  gslb::register_failover();
  benchmark::RunSpecifiedBenchmarks();
  return gslb::kExitOk;
}
