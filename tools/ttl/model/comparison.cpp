#include "tools/ttl/model/comparison.h"

#include <algorithm>
#include <cmath>

namespace gslb::ttl {

Comparison compare(Drill drill, Conditions conditions) {
  const double bound_from_failure = predict(conditions).worst();
  // Amid other moves, resolvers show when the whole TTL was last given, and not what came after.
  if (drill.earlier_moves > 0 && !drill.detected_at_nameserver) conditions.min_ttl = conditions.ttl;
  conditions.detected_after = from_seconds(drill.detected);
  const Prediction prediction = predict(conditions);
  Comparison comparison{.predicted = prediction.departure,
                        .bound = drill.from_failure ? bound_from_failure : prediction.worst()};

  // The measured curve is a staircase, so the gap is widest at one side of a step.
  std::vector<double> steps{drill.ended};
  for (const Move& move : drill.moves) steps.push_back(move.moved().value_or(drill.ended));
  for (const double step : steps) {
    for (const double time : {step - 1e-6, step}) {
      const double gap = drill.stale_share(time) - comparison.predicted.stale_share(time);
      comparison.largest_gap = std::max(comparison.largest_gap, std::abs(gap));
    }
  }
  comparison.drill = std::move(drill);
  return comparison;
}

}  // namespace gslb::ttl
