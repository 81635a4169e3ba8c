#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "geo/latency/sample.h"

namespace gslb::ctl {

struct SampleFile {
  static constexpr size_t kMaxBytes = size_t{1} << 30;
  static constexpr size_t kMaxLineBytes = size_t{1} << 20;
  static constexpr size_t kMostNamed = 5;

  std::vector<geo::LatencySample> samples;
  size_t bad_rows = 0;
  std::vector<std::string> first_bad_rows;  // The warnings of up to kMostNamed.
};

// Reads the columns time, client, region and ms, wherever its header has them. A bad row is no
// failure. `regions` are their names, by RegionId.
Result<SampleFile> read_sample_csv(std::string_view text, const std::string& file,
                                   std::span<const std::string> regions);

}  // namespace gslb::ctl
