#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "tools/ttl/simulation/scenario.h"

// Asks whether load feedback is ever worse than none.
namespace gslb::ttl {

// One topology, run twice. Losses are in points: hundredths of all its requests.
struct Trial {
  uint64_t seed = 0;
  std::string title;
  double lost_with_feeds = 0;
  double lost_without = 0;

  [[nodiscard]] double harm() const { return lost_with_feeds - lost_without; }
};

double points_lost(const Scenario& scenario);
Scenario without_feeds(Scenario scenario);
Trial run_trial(const Scenario& scenario);

struct CampaignScore {
  size_t worse = 0;  // By over a point.
  size_t better = 0;
  size_t far_worse = 0;  // By 20 points or more.
  double worst_harm = 0;
  double saved = 0;  // As a share of what is lost without feeds.
};

CampaignScore score(std::span<const Trial> trials);

}  // namespace gslb::ttl
