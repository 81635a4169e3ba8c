#include "tools/ttl/model/objective.h"

#include <algorithm>

namespace gslb::ttl {

bool meets(const Conditions& conditions, const Objective& objective) {
  constexpr double kRounding = 1e-9;
  const Prediction prediction = predict(conditions);
  const double deadline = to_seconds(objective.deadline);
  if (objective.share >= 1) return prediction.worst() <= deadline + kRounding;
  return prediction.departure.stale_share(deadline) <= 1 - objective.share + kRounding;
}

std::optional<std::chrono::seconds> largest_ttl(Conditions conditions, const Objective& objective) {
  std::chrono::seconds good = 0s;
  std::chrono::seconds bad = kLongestTtl + 1s;
  while (bad - good > 1s) {
    conditions.ttl = (good + bad) / 2;
    (meets(conditions, objective) ? good : bad) = conditions.ttl;
  }
  return good > 0s ? std::optional(good) : std::nullopt;
}

std::string_view limiting_term(const Conditions& conditions, const Objective& objective) {
  const Prediction prediction = predict(conditions);
  const double deadline = to_seconds(objective.deadline);
  if (detection(conditions).outlasts(deadline) > 1 - objective.share) return "detection";

  Conditions unbounded = conditions;
  std::erase_if(unbounded.clients, [](const ClientClass& clients) { return clients.conforms(); });
  const double stale_in_tail = predict(unbounded).departure.stale_share(deadline);
  const bool tail_is_to_blame =
      objective.share >= 1 || stale_in_tail > prediction.departure.stale_share(deadline) / 2;
  if (!prediction.conforming || (prediction.unbounded_share > 0 && tail_is_to_blame)) {
    return "long tail";
  }
  const WorstCase::Term largest = prediction.conforming->largest();
  const bool floored = std::ranges::any_of(conditions.clients, [&](const ClientClass& clients) {
    return clients.resolver_floor > conditions.ttl;
  });
  return floored && largest.name == "resolver cache" ? "resolver floor" : largest.name;
}

}  // namespace gslb::ttl
