#include "tools/campaign/campaign.h"

#include <algorithm>

#include "tools/ttl/simulation/simulation.h"

namespace gslb::ttl {

double points_lost(const Scenario& scenario) {
  const Outcome outcome = simulate(scenario);
  return 100 * outcome.requests_lost / outcome.requests;
}

Scenario without_feeds(Scenario scenario) {
  for (model::Region& region : scenario.plan.regions) region.load.reset();
  return scenario;
}

Trial run_trial(const Scenario& scenario) {
  return {scenario.seed, scenario.title, points_lost(scenario),
          points_lost(without_feeds(scenario))};
}

CampaignScore score(std::span<const Trial> trials) {
  CampaignScore result;
  double lost_without = 0;
  for (const Trial& trial : trials) {
    if (trial.harm() > 1) ++result.worse;
    if (trial.harm() < -1) ++result.better;
    if (trial.harm() >= 20) ++result.far_worse;
    result.worst_harm = std::max(result.worst_harm, trial.harm());
    result.saved -= trial.harm();
    lost_without += trial.lost_without;
  }
  if (lost_without > 0) result.saved /= lost_without;
  return result;
}

}  // namespace gslb::ttl
