#pragma once

#include <vector>

#include "probes/reports.h"
#include "tools/ttl/simulation/caches.h"
#include "tools/ttl/simulation/callers.h"
#include "tools/ttl/simulation/site.h"

namespace gslb::ttl {

enum class Fault : uint8_t { kNone, kRefusing, kHanging };

// Requests a second, in one step.
struct Flow {
  double demand = 0;    // New requests.
  double attempts = 0;  // With retries.
  double goodput = 0;   // Counted where it is served, so a lane has none.
  double lost = 0;
};

// The regions, and the requests that clients send them.
class World {
 public:
  // The traffic of one service to one region.
  struct Lane {
    model::ServiceId service;
    geo::RegionId region;
    Callers callers;
    Flow flow;
  };

  explicit World(const Scenario& scenario);

  // Without a service, these are of the whole region.
  void set_fault(geo::RegionId region, std::optional<model::ServiceId> service, Fault fault);
  [[nodiscard]] Fault fault(geo::RegionId region, std::optional<model::ServiceId> service) const;
  void multiply_demand(std::optional<size_t> population, double factor);
  Site& site(geo::RegionId region) { return regions_[region].site; }

  // Runs one step. Returns the flow of all traffic.
  Flow run(const Caches& caches, Time now);

  [[nodiscard]] probes::ProbeResult probe(const probes::ProbeOrder& order, geo::RegionId region,
                                          model::ServiceId service, Time now) const;
  // Since the last call.
  probes::RequestCounts take_counts(geo::RegionId region) {
    return std::exchange(regions_[region].counts, {});
  }
  // One for each region of each service that has clients.
  [[nodiscard]] const std::vector<Lane>& lanes() const { return lanes_; }

 private:
  struct RegionState {
    Site site;
    Fault fault = Fault::kNone;
    std::vector<Fault> service_faults;  // By ServiceId.
    probes::RequestCounts counts;
    double arrivals = 0;
    Fate fate;
  };

  void apportion(const Caches& caches);
  void send(Lane& lane, Time now);
  void settle(Lane& lane, Time now);

  const Scenario& scenario_;
  std::vector<RegionState> regions_;
  std::vector<double> rates_;  // By population.
  std::vector<Lane> lanes_;
  std::optional<uint64_t> apportioned_at_;  // By Caches::moves(), unless demand has changed since.
};

}  // namespace gslb::ttl
