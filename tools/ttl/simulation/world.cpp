#include "tools/ttl/simulation/world.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace gslb::ttl {

World::World(const Scenario& scenario) : scenario_(scenario) {
  for (const SiteSettings& site : scenario.sites) {
    regions_.push_back(
        {.site = Site(site), .service_faults = std::vector<Fault>(scenario.plan.services.size())});
  }
  std::set<std::pair<model::ServiceId, geo::RegionId>> used;
  for (const Population& population : scenario.populations) {
    rates_.push_back(population.rate);
    for (const model::Endpoint& endpoint :
         scenario.plan.services[population.service].pool->endpoints) {
      used.emplace(population.service, endpoint.region);
    }
  }
  for (const auto& [service, region] : used) {
    lanes_.push_back({service, region, Callers(scenario.retries, scenario.step)});
  }
}

void World::set_fault(geo::RegionId region, std::optional<model::ServiceId> service, Fault fault) {
  RegionState& state = regions_[region];
  if (!service) state.fault = fault;
  std::vector<Fault>& faults = state.service_faults;
  if (service) {
    faults[*service] = fault;
  } else {
    std::ranges::fill(faults, fault);
  }
}

Fault World::fault(geo::RegionId region, std::optional<model::ServiceId> service) const {
  return service ? regions_[region].service_faults[*service] : regions_[region].fault;
}

void World::multiply_demand(std::optional<size_t> population, double factor) {
  for (size_t id = 0; id < rates_.size(); ++id) {
    if (population.value_or(id) == id) rates_[id] *= factor;
  }
  apportioned_at_.reset();
}

Flow World::run(const Caches& caches, Time now) {
  Flow total{.demand = std::reduce(rates_.begin(), rates_.end())};
  if (std::exchange(apportioned_at_, caches.moves()) != caches.moves()) apportion(caches);
  for (Lane& lane : lanes_) send(lane, now);
  for (RegionState& region : regions_) {
    region.fate = region.site.serve(std::exchange(region.arrivals, 0), scenario_.retries.timeout,
                                    now, scenario_.step);
    total.goodput += region.site.goodput();
  }
  // What reaches no lane was given no region's address, and is lost.
  double unplaced = total.demand;
  for (Lane& lane : lanes_) {
    settle(lane, now);
    unplaced -= lane.flow.demand;
    total.attempts += lane.flow.attempts;
    total.lost += lane.flow.lost;
  }
  total.lost += std::max(unplaced, 0.0);
  return total;
}

void World::apportion(const Caches& caches) {
  for (Lane& lane : lanes_) {
    lane.flow.demand = 0;
    for (size_t id = 0; id < rates_.size(); ++id) {
      if (scenario_.populations[id].service != lane.service) continue;
      lane.flow.demand += rates_[id] * caches.share(id, lane.region);
    }
  }
}

void World::send(Lane& lane, Time now) {
  lane.flow.attempts = lane.callers.send(lane.flow.demand, now);
  if (fault(lane.region, lane.service) == Fault::kNone) {
    regions_[lane.region].arrivals += lane.flow.attempts;
  }
}

void World::settle(Lane& lane, Time now) {
  RegionState& region = regions_[lane.region];
  Fate fate = region.fate;
  if (fault(lane.region, lane.service) == Fault::kRefusing) fate = {.rejected = 1};
  if (fault(lane.region, lane.service) == Fault::kHanging) fate = {.timed_out = 1};
  lane.flow.lost = lane.callers.settle(fate, now);

  const double attempts = lane.flow.attempts * to_seconds(scenario_.step);
  region.counts.requests += attempts;
  region.counts.errors += attempts * fate.failed();
}

// A probe waits in the queue like any request, but is never shed.
probes::ProbeResult World::probe(const probes::ProbeOrder& order, geo::RegionId region,
                                 model::ServiceId service, Time now) const {
  if (fault(region, service) == Fault::kRefusing) {
    return {order.id, probes::Verdict::kFailed, "connection refused"};
  }
  const Duration timeout = order.check->probe.timing.timeout;
  const Duration wait = regions_[region].site.wait(now);
  if (fault(region, service) == Fault::kHanging || wait > timeout) {
    return {order.id, probes::Verdict::kFailed, "timed out", timeout};
  }
  return {order.id, probes::Verdict::kPassed, {}, wait};
}

}  // namespace gslb::ttl
