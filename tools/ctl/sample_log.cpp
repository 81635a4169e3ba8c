#include "tools/ctl/sample_log.h"

#include <algorithm>

#include "base/byte_order_mark.h"
#include "base/text.h"
#include "geo/latency/sample.h"
#include "server/model/names.h"

namespace gslb::ctl {
namespace {

using Samples = std::vector<latency::Sample>;

constexpr size_t kMostTimingsALine = 16;

Result<Samples> parse_browser_timings(const IpAddress& subnet, std::string_view query) {
  Samples samples;
  for (const std::string_view timing : split(query, '&')) {
    const size_t equals = std::min(timing.find('='), timing.size());
    Result<std::string> region = model::parse_identifier(timing.substr(0, equals));
    const auto ms = parse_double(timing.substr(std::min(equals + 1, timing.size())));
    if (!region || !ms || !geo::is_round_trip(*ms)) {
      return failure("the timings are not REGION=MS, up to 10 s");
    }
    if (samples.size() == kMostTimingsALine) {
      return failure("there are over {} timings", kMostTimingsALine);
    }
    samples.push_back({subnet, *std::move(region), *ms});
  }
  return samples;
}

}  // namespace

Result<Samples> parse_sample_line(std::string_view line, const std::string& region) {
  if (is_marked_utf16(line)) return Error{kUtf16Advice};
  line = trim(without_byte_order_mark(line));
  if (line.empty()) return Samples();
  const size_t gap = std::min(line.find_first_of(" \t"), line.size());
  const std::optional<IpAddress> subnet = geo::parse_client_subnet(line.substr(0, gap));
  if (!subnet) return failure("the line does not begin with the client's address");
  const std::string_view rest = trim(line.substr(gap));
  if (rest.starts_with('?')) return parse_browser_timings(*subnet, rest.substr(1));

  // A kernel that has measured nothing says 0.
  const double ms = static_cast<double>(parse_unsigned(rest).value_or(0)) / 1000;
  if (ms == 0 || !geo::is_round_trip(ms)) {
    return failure("the address is not followed by whole microseconds alone, up to 10 s");
  }
  if (region.empty()) return failure("the server timed it, so --region must say whose it is");
  return Samples{{*subnet, region, ms}};
}

}  // namespace gslb::ctl
