#include "tools/ttl/simulation/recorder.h"

#include <algorithm>

namespace gslb::ttl {
namespace {

constexpr size_t kMostSamples = 1500;

}  // namespace

Recorder::Recorder(const Scenario& scenario)
    : step_(scenario.step),
      steps_(scenario.duration / scenario.step),
      steps_per_sample_((steps_ + kMostSamples - 1) / kMostSamples) {
  outcome_.period = static_cast<int64_t>(steps_per_sample_) * step_;
  outcome_.regions.resize(scenario.sites.size());
}

void Recorder::record(size_t step, const Flow& flow, World& world,
                      const steering::RegionLoads& loads) {
  const size_t sample = step / steps_per_sample_;
  const size_t steps_in_sample = std::min(steps_per_sample_, steps_ - sample * steps_per_sample_);
  const auto add = [&](Samples& samples, double value) {
    samples.resize(sample + 1);
    samples[sample] += value / static_cast<double>(steps_in_sample);
  };
  const double length = to_seconds(step_);

  add(outcome_.seconds, (static_cast<double>(step) + 0.5) * length);
  add(outcome_.demand, flow.demand);
  add(outcome_.attempts, flow.attempts);
  add(outcome_.goodput, flow.goodput);
  outcome_.requests += flow.demand * length;
  outcome_.requests_lost += flow.lost * length;

  for (geo::RegionId id = 0; id < static_cast<geo::RegionId>(outcome_.regions.size()); ++id) {
    RegionOutcome& region = outcome_.regions[id];
    region.traffic.resize(sample + 1);
    region.utilization.resize(sample + 1);
    add(region.admit, loads[id].admission.admit);
  }
  for (const World::Lane& lane : world.lanes()) {
    RegionOutcome& region = outcome_.regions[lane.region];
    add(region.traffic, lane.flow.demand);
    add(region.utilization, world.site(lane.region).load_of(lane.flow.attempts));
    add(region.traffic_by_service[lane.service], lane.flow.demand);
  }
}

}  // namespace gslb::ttl
