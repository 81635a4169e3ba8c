#include "server/insight/flows.h"

#include <algorithm>

#include "server/insight/audience.h"
#include "server/steering/trace.h"

namespace gslb {
namespace {

// Keeps the work about the same however many services and regions there are.
size_t clients_per_group(const Model& model) {
  constexpr size_t kDecisions = 200'000;
  const size_t groups = std::max<size_t>(model.services.size() * model.regions.size(), 1);
  return std::clamp<size_t>(kDecisions / groups, 8, 2048);
}

void add_option(std::vector<RegionId>& options, RegionId region) {
  if (std::ranges::find(options, region) == options.end()) options.push_back(region);
}

// The chosen region, and then those to which shedding could pass the client on.
std::vector<RegionId> options_in(const Trace& trace) {
  std::vector<RegionId> options;
  for (const Trace::Step& step : trace.steps) {
    if (&step.candidate->answer != trace.decision.answer) continue;
    if (step.candidate->standing.healthy()) options.push_back(step.candidate->region);
  }
  if (options.empty()) return options;
  for (const auto& [candidate, obstacle] : trace.steps) {
    const bool passing = obstacle == Obstacle::kLoad || obstacle == Obstacle::kSlowStart;
    if (obstacle == Obstacle::kNone || passing) add_option(options, candidate->region);
  }
  return options;
}

const Candidate& candidate_for(const FamilyPool& pool, EndpointId endpoint) {
  return *std::ranges::find(pool.candidates, endpoint,
                            [](const Candidate& candidate) { return candidate.answer.endpoint; });
}

class FlowTracer {
 public:
  FlowTracer(const Situation& situation, const SteeringTable& before, const SteeringTable& after)
      : situation_(situation),
        before_(before),
        after_(after),
        audience_(sample_audience(situation.atlas(), clients_per_group(*situation.model))),
        flows_(situation.model->regions.size()),
        traffic_(flows_.size()) {}

  std::vector<Flows> trace() && {
    const Model& model = *situation_.model;
    for (const Service& service : model.services) {
      for (const Family family : kFamilies) {
        if (service.pool->serves(family)) trace_pool(service.id, family);
      }
    }
    for (size_t region = 0; region < flows_.size(); ++region) {
      for (auto& [options, amount] : flows_[region]) amount /= traffic_[region];
    }
    return std::move(flows_);
  }

 private:
  // The sample clients of one endpoint.
  struct Clientele {
    double weight = 0;
    Flows leaving;
  };

  void trace_pool(ServiceId id, Family family) {
    const Service& service = situation_.model->services[id];
    const FamilyPool& pool = before_.routes[id]->pool(family);
    // An endpoint's traffic is followed once, in the first family that it serves.
    const auto followed = [&](const Candidate& candidate) {
      return candidate.standing.healthy() &&
             (family == Family::kIpv4 ||
              !service.pool->endpoints[candidate.answer.endpoint].serves(Family::kIpv4));
    };
    if (std::ranges::none_of(pool.candidates, followed)) return;

    std::vector<Clientele> clienteles = poll(id, family);
    for (const Candidate& candidate : pool.candidates) {
      if (!followed(candidate)) continue;
      Clientele& clientele = clienteles[candidate.answer.endpoint];
      const bool in_use =
          service.pool->policy == Policy::kNearest && candidate.standing == pool.best;
      if (clientele.weight == 0 && in_use) clientele = neighbours_of(id, family, candidate);
      if (clientele.weight > 0) account(id, candidate, clientele);
    }
  }

  // By EndpointId.
  [[nodiscard]] std::vector<Clientele> poll(ServiceId id, Family family) const {
    const Atlas& atlas = situation_.atlas();
    std::vector<Clientele> clienteles(situation_.model->pool_of(id).endpoints.size());
    for (const auto& [client, weight] : audience_) {
      const SteeredAnswer* was = before_.decide(atlas, id, family, client).answer;
      if (was == nullptr || was->endpoint == SteeredAnswer::kFallback) continue;
      Clientele& clientele = clienteles[was->endpoint];
      clientele.weight += weight;

      const SteeredAnswer* will_be = after_.decide(atlas, id, family, client).answer;
      const bool stays =
          will_be != nullptr && will_be->endpoint == was->endpoint &&
          !candidate_for(after_.routes[id]->pool(family), was->endpoint).standing.drained;
      if (!stays)
        clientele.leaving[options_in(after_.explain(atlas, id, family, client))] += weight;
    }
    return clienteles;
  }

  // For an endpoint that no sample client reaches: its clients are taken to be in its region.
  [[nodiscard]] Clientele neighbours_of(ServiceId id, Family family, const Candidate& was) const {
    const FamilyPool& pool = after_.routes[id]->pool(family);
    const Candidate& will_be = candidate_for(pool, was.answer.endpoint);
    const double kept = will_be.undrained_share(after_.now) / was.undrained_share(before_.now);
    if (kept >= 1) return {.weight = 1};

    std::vector<RegionId> options;
    for (const RegionId region : (*after_.neighbours)[was.region]) {
      for (const Candidate& other : pool.in_region(region)) {
        if (&other != &will_be && other.standing.healthy()) add_option(options, region);
      }
    }
    return {.weight = 1, .leaving = {{options, 1 - kept}}};
  }

  void account(ServiceId id, const Candidate& candidate, const Clientele& clientele) {
    // A short TTL multiplies a service's answers, and not its traffic.
    double traffic = 1;
    if (situation_.answers_given) {
      const Service& service = situation_.model->services[id];
      traffic += situation_.answers_given(service, candidate.answer.endpoint) *
                 to_seconds(control_period(service.ttl));
    }
    traffic_[candidate.region] += traffic;
    for (const auto& [options, weight] : clientele.leaving) {
      if (!options.empty() && options.front() == candidate.region) continue;
      flows_[candidate.region][options] += traffic * weight / clientele.weight;
    }
  }

  const Situation& situation_;
  const SteeringTable& before_;
  const SteeringTable& after_;
  std::vector<SampleClient> audience_;
  // By RegionId.
  std::vector<Flows> flows_;
  std::vector<double> traffic_;
};

}  // namespace

std::vector<Flows> trace_flows(const Situation& situation, const SteeringTable& before,
                               const SteeringTable& after) {
  return FlowTracer(situation, before, after).trace();
}

}  // namespace gslb
