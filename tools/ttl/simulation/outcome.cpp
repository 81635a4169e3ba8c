#include "tools/ttl/simulation/outcome.h"

#include <algorithm>

namespace gslb::ttl {

std::optional<Duration> time_to_recover(const Outcome& outcome) {
  std::optional<size_t> first;
  size_t end = 0;
  for (size_t sample = 0; sample < outcome.seconds.size(); ++sample) {
    if (outcome.goodput[sample] >= kRecoveredGoodput * outcome.demand[sample]) continue;
    first = first.value_or(sample);
    end = sample + 1;
  }
  if (end == outcome.seconds.size()) return std::nullopt;
  return static_cast<int64_t>(end - first.value_or(0)) * outcome.period;
}

double peak_amplification(const Outcome& outcome) {
  double peak = 0;
  for (size_t sample = 0; sample < outcome.seconds.size(); ++sample) {
    peak = std::max(peak, outcome.attempts[sample] / outcome.demand[sample]);
  }
  return peak;
}

}  // namespace gslb::ttl
