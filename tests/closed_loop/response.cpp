#include "tests/closed_loop/response.h"

#include <algorithm>
#include <numeric>

#include "tests/closed_loop/topologies.h"

namespace gslb::ttl {

Response response_of(const Outcome& outcome, geo::RegionId region) {
  const Samples utilization = between(outcome, outcome.regions[region].utilization, 0s, 24h);
  const double period = to_seconds(outcome.period);
  Response response{.peak = std::ranges::max(utilization)};
  for (const double value : utilization) {
    if (value <= 1) continue;
    response.over_capacity += period;
    response.excess += (value - 1) * period;
  }

  const auto settled = std::find_if(std::ranges::max_element(utilization), utilization.end(),
                                    [](double value) { return value <= kTarget + 0.05; });
  response.settled_after = static_cast<double>(settled - utilization.begin()) * period;
  if (settled != utilization.end()) {
    response.undershoot = kTarget - *std::min_element(settled, utilization.end());
  }

  const Samples end(utilization.end() - std::ssize(utilization) / 4, utilization.end());
  response.mean = mean_of(end);
  response.highest = std::ranges::max(end);
  response.swing = response.highest - std::ranges::min(end);
  return response;
}

double peak_elsewhere(const Outcome& outcome, geo::RegionId region) {
  double peak = 0;
  for (size_t other = 0; other < outcome.regions.size(); ++other) {
    if (other != region)
      peak = std::max(peak, std::ranges::max(outcome.regions[other].utilization));
  }
  return peak;
}

double worst_swing(const Outcome& outcome) {
  double swing = 0;
  for (geo::RegionId region = 0; region < static_cast<geo::RegionId>(outcome.regions.size());
       ++region) {
    swing = std::max(swing, response_of(outcome, region).swing);
  }
  return swing;
}

int collapses(const Outcome& outcome) {
  return static_cast<int>(std::ranges::count_if(outcome.regions, [](const RegionOutcome& region) {
    return region.collapsed_at.has_value();
  }));
}

Samples between(const Outcome& outcome, const Samples& samples, Duration from, Duration to) {
  const auto position = [&](Duration after_onset) {
    const auto found = std::ranges::lower_bound(outcome.seconds, to_seconds(kOnset + after_onset));
    return samples.begin() + (found - outcome.seconds.begin());
  };
  return {position(from), position(to)};
}

double mean_of(const Samples& samples) {
  return std::reduce(samples.begin(), samples.end()) / static_cast<double>(samples.size());
}

}  // namespace gslb::ttl
