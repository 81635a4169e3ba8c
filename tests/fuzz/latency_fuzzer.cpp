// Any text is a latency map that is written and read back the same, or is refused. Any text is also
// a file of samples, of which a sound map can be built.

#include <cstddef>
#include <cstdint>

#include "geo/latency/builder.h"
#include "geo/latency/replay.h"
#include "tools/ctl/sample_csv.h"

namespace {

using namespace gslb::geo;

const std::vector<std::string> kRegions{"east", "europe", "india"};

void check_round_trip(const LatencyMap& map) {
  gslb::Diagnostics diagnostics;
  const auto again = parse_latency_map(to_text(map), "", kRegions, diagnostics);
  CHECK(again && again->steers_as(map));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  gslb::Diagnostics diagnostics;
  if (const auto map = parse_latency_map(text, "", kRegions, diagnostics)) check_round_trip(*map);

  auto file = gslb::ctl::read_sample_csv(text, "", kRegions);
  if (!file) return 0;
  const Replay replay = replay_samples(std::move(file->samples), kRegions);
  const Geography nowhere{std::vector<Position>(kRegions.size()),
                          [](const gslb::IpAddress&) { return std::nullopt; }};
  check_round_trip(*build_settled_map(replay.table, nowhere, replay.now).map);
  return 0;
}
