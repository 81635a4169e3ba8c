// Measures the loading of a large zone file, and of one a tenth of its size.

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <vector>

#include "base/program.h"
#include "base/text.h"
#include "zones/file/zone_file.h"

namespace gslb {
namespace {

constexpr size_t kDefaultRecords = 1'000'000;
constexpr size_t kFewestRecords = 100;
constexpr int kRounds = 5;

// Ten records under nine names, most of them addresses.
std::string record_text(size_t i) {
  switch (i % 10) {
    case 1:
      return fmt::format("\tIN AAAA 2001:db8::{:x}:{:x}\n", i >> 16, i & 0xffff);
    case 3:
      return fmt::format("alias-{} IN CNAME host-{}\n", i, i - 1);
    case 5:
      return fmt::format("mail-{}.example.com. 300 IN MX 10 host-{}.example.com.\n", i, i - 1);
    case 7:
      return fmt::format("text-{} IN TXT \"v=spf1 include:_spf.example.net -all\" ; note\n", i);
    default:
      return fmt::format("host-{} IN A 10.{}.{}.{}\n", i, i >> 16 & 0xff, i >> 8 & 0xff, i & 0xff);
  }
}

FileDescriptor write_zone(size_t records) {
  FileDescriptor file(memfd_create("zone", MFD_CLOEXEC));
  std::string text =
      "$TTL 1h\n@ SOA ns.example.net. hostmaster 1 2h 15m 2w 5m\n@ NS ns.example.net.\n";
  for (size_t i = 2; i < records; ++i) {
    text += record_text(i);
    if (text.size() > 65536) CHECK(write_all(file, std::exchange(text, {})).ok());
  }
  CHECK(write_all(file, text).ok());
  return file;
}

bool loads_whole(const FileDescriptor& file, size_t records) {
  const Name origin = *Name::parse("example.com");
  ZoneBuilder builder(origin, {});
  Diagnostics diagnostics;
  read_zone_file(fmt::format("/proc/self/fd/{}", file.get()), origin, builder, diagnostics);
  const auto zone = builder.finish(diagnostics);
  fmt::print(stderr, "{}", diagnostics.to_string());
  return zone && zone->record_count() == records;
}

struct Cost {
  double cpu_seconds;
  double peak_megabytes;
};

// In a child process, so that each load has a peak of its own.
Cost cost_of_load(const FileDescriptor& file, size_t records) {
  const pid_t child = fork();
  if (child == 0) _exit(loads_whole(file, records) ? kExitOk : kExitFailed);
  int status = 0;
  rusage usage{};
  CHECK(child > 0 && wait4(child, &status, 0, &usage) == child && status == 0);
  const auto seconds = [](timeval time) { return time.tv_sec + time.tv_usec / 1e6; };
  return {seconds(usage.ru_utime) + seconds(usage.ru_stime), usage.ru_maxrss * 1024 / 1e6};
}

Cost report_median_cost(size_t records) {
  const FileDescriptor file = write_zone(records);
  std::vector<Cost> costs(kRounds);
  for (Cost& cost : costs) cost = cost_of_load(file, records);
  std::ranges::sort(costs, {}, &Cost::cpu_seconds);
  const Cost median = costs[kRounds / 2];
  fmt::print("{:>9} records: {:6.3f} s of CPU, {:6.1f} MB at the peak\n", records,
             median.cpu_seconds, median.peak_megabytes);
  return median;
}

}  // namespace
}  // namespace gslb

int main(int argc, char** argv) {
  using namespace gslb;
  const auto records = argc == 2 ? parse_unsigned(argv[1]) : kDefaultRecords;
  if (argc > 2 || !records || *records < kFewestRecords || *records > ZoneBuilder::kMaxRecords) {
    fmt::print(stderr, "usage: gslb-zonebench [RECORDS]    from {} to {}; the default is {}\n",
               kFewestRecords, ZoneBuilder::kMaxRecords, kDefaultRecords);
    return kExitUsage;
  }
  // As in the daemon: a table that has been outgrown goes back to the system at once.
  mallopt(M_MMAP_THRESHOLD, 256 * 1024);
  const Cost small = report_median_cost(*records / 10);
  const Cost large = report_median_cost(*records);
  fmt::print("ten times the records: {:.1f} times the CPU, {:.1f} times the memory\n",
             large.cpu_seconds / small.cpu_seconds, large.peak_megabytes / small.peak_megabytes);
  return kExitOk;
}
