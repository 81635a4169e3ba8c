#include <benchmark/benchmark.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/file.h"
#include "tools/microbench/benchmarks.h"
#include "zones/file/zone_file.h"

namespace gslb {
namespace {

// Every record has a name of its own, which is the costly case.
std::string record_line(int64_t number) {
  switch (number % 10) {
    case 0:
      return fmt::format("host{} IN MX 10 mail{}\n", number, number % 100);
    case 1:
      return fmt::format("host{} IN TXT \"owner=team{}\"\n", number, number % 1000);
    case 2:
      return fmt::format("host{} IN CNAME host{}\n", number, number + 3);
    case 3:
      return fmt::format("host{} IN AAAA 2001:db8::{:x}\n", number, number % 65536);
    default:
      return fmt::format("host{} IN A 198.51.100.{}\n", number, number % 256);
  }
}

double peak_resident_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
}

void measure_zone_load(benchmark::State& state) {
  const FileDescriptor file = make_zone_file(state.range(0));
  const zones::Name origin = *zones::Name::parse("example.com");
  for ([[maybe_unused]] const auto iteration : state) {
    Diagnostics diagnostics;
    zones::ZoneBuilder builder(origin, {});
    zones::read_zone_file(fmt::format("/proc/self/fd/{}", file.get()), origin, builder,
                          diagnostics);
    const auto zone = builder.finish(diagnostics);
    CHECK(zone != nullptr && std::cmp_equal(zone->record_count(), state.range(0)));
  }
  state.counters["peak_MB"] = peak_resident_megabytes();
}

}  // namespace

FileDescriptor make_zone_file(int64_t records) {
  FileDescriptor file(memfd_create("zone", MFD_CLOEXEC));
  CHECK(write_all(
      file, "$TTL 300\n@ SOA ns.example.net. admin 1 7200 900 86400 60\n@ NS ns.example.net.\n"));
  for (int64_t number = 2; number < records; ++number) CHECK(write_all(file, record_line(number)));
  return file;
}

void register_zone_load() {
  benchmark::RegisterBenchmark("zone_load", measure_zone_load)
      ->ArgName("records")
      ->Arg(100'000)
      ->Arg(1'000'000)
      ->Unit(benchmark::kMillisecond);
}

}  // namespace gslb
