#include <benchmark/benchmark.h>
#include <malloc.h>

#include <array>
#include <fstream>

#include "base/random.h"
#include "geo/latency/builder.h"
#include "tools/microbench/benchmarks.h"

namespace gslb {
namespace {

constexpr Time kSampledAt{std::chrono::days(20'000)};

// Virginia, Ohio, Oregon, São Paulo, Dublin, Paris, Stockholm, Mumbai, Singapore, Tokyo, Seoul and
// Sydney.
constexpr std::array<geo::Coordinates, 12> kSampledSites{{{38.9, -77.4},
                                                          {40.0, -83.0},
                                                          {45.8, -119.7},
                                                          {-23.5, -46.6},
                                                          {53.3, -6.3},
                                                          {48.9, 2.4},
                                                          {59.3, 18.1},
                                                          {19.1, 72.9},
                                                          {1.3, 103.8},
                                                          {35.7, 139.7},
                                                          {37.6, 127.0},
                                                          {-33.9, 151.2}}};

// `field` is a line of /proc/self/status.
double resident_megabytes(std::string_view field) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(field)) return std::stod(line.substr(field.size())) * 1024 / 1e6;
  }
  return 0;
}

// Starts the peak afresh, and returns the present size.
double start_watching_memory() {
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << "5";
  return resident_megabytes("VmRSS:");
}

// Blocks of eight /24s, each with every observation that it can hold. Paths follow distance, but
// for detours: each block has some, and `own_share` of the subnets have their own.
void fill_table(geo::SampleTable& table, const geo::Geography& geography, double own_share) {
  constexpr uint64_t kSubnetsOfBlock = 8;
  Random random(1);
  const auto draw_paths = [&](geo::Coordinates from) {
    std::vector<double> paths;
    paths.reserve(std::size(kSampledSites));
    for (const geo::Coordinates site : kSampledSites) {
      paths.push_back(20 + 0.017 * geo::distance_km(from, site) + (random.chance(0.1) ? 80 : 0));
    }
    return paths;
  };
  while (table.size() < table.capacity()) {
    const IpAddress block = IpAddress::from_bits(Family::kIpv4, random.next()).masked(20);
    const std::optional<geo::Place> place = geography.locate(block);
    if (!place) continue;
    const std::vector<double> shared = draw_paths(place->coordinates);
    for (uint64_t subnet = 0; subnet < kSubnetsOfBlock; ++subnet) {
      const IpAddress client = IpAddress::from_bits(Family::kIpv4, block.high() | subnet << 40);
      const auto paths = random.chance(own_share) ? draw_paths(place->coordinates) : shared;
      for (size_t turn = 0; turn < geo::Observations::kWindow * paths.size(); ++turn) {
        const auto region = static_cast<geo::RegionId>(turn % paths.size());
        table.add({kSampledAt + turn / paths.size() * 1min, client, region,
                   paths[region] + random.between(0, 8)});
      }
    }
  }
}

// A build that follows another, as all but the first do.
void build_at_cap(benchmark::State& state, const std::string& geo_database) {
  geo::AtlasSpec spec{.databases = {geo_database}, .by_latency = true};
  for (const geo::Coordinates site : kSampledSites) {
    spec.region_names.push_back(fmt::format("region-{}", spec.regions.size()));
    spec.regions.push_back({site});
  }
  const std::shared_ptr<const geo::Atlas> atlas = *geo::Atlas::compile(spec);
  const geo::Geography geography = *geo::Geography::open(spec);

  malloc_trim(0);
  const double without_table = resident_megabytes("RssAnon:");
  geo::SampleTable table(spec.region_names);
  fill_table(table, geography, static_cast<double>(state.range(0)) / 100);
  state.counters["table_MB"] = resident_megabytes("RssAnon:") - without_table;
  const Time now = kSampledAt + 1h;
  const geo::MapBuild before = geo::build_settled_map(table, geography, now);

  const double at_rest = start_watching_memory();
  for ([[maybe_unused]] const auto iteration : state) {
    table.expire(now);
    const geo::MapBuild built =
        geo::build_next_map(table, geography, now, before.map.get(), before.holds);
    benchmark::DoNotOptimize(geo::Atlas::with_latency_map(atlas, built.map, {}));
    state.counters["entries"] = static_cast<double>(built.map->entries.size());
  }
  state.counters["peak_growth_MB"] = resident_megabytes("VmHWM:") - at_rest;
}

}  // namespace

void register_latency_build(const std::string& geo_database) {
  benchmark::RegisterBenchmark("latency_build", build_at_cap, geo_database)
      ->ArgName("percent_with_own_paths")
      ->Arg(30)
      ->Arg(100)
      ->Iterations(1)
      ->Unit(benchmark::kMillisecond);
}

}  // namespace gslb
