#include "geo/latency/replay.h"

#include <algorithm>
#include <bit>
#include <tuple>

#include "base/hash.h"

namespace gslb::geo {

Replay replay_samples(std::vector<LatencySample> samples, std::vector<std::string> regions) {
  // A tie goes by a hash, so that neither the order of the rows nor a low value wins it.
  std::ranges::sort(samples, {}, [](const LatencySample& one) {
    return std::tuple(one.time, one.client.high(), one.client.family(), one.region,
                      mix(std::bit_cast<uint64_t>(one.ms)));
  });
  Replay replay{SampleTable(std::move(regions)), samples.empty() ? Time() : samples.back().time};
  Time swept;
  for (const LatencySample& sample : samples) {
    if (sample.time - swept >= 24h) replay.table.expire(swept = sample.time);
    const Intake intake = replay.table.add(sample);
    replay.too_soon += intake == Intake::kTooSoon ? 1 : 0;
    replay.without_room += intake == Intake::kBlockFull || intake == Intake::kTableFull ? 1 : 0;
    replay.outlived += replay.now - sample.time > SampleLimits().lifetime ? 1 : 0;
  }
  replay.table.expire(replay.now);
  return replay;
}

}  // namespace gslb::geo
