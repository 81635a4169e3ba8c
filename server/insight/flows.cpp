#include "server/insight/flows.h"

#include <algorithm>

#include "server/insight/cohorts.h"
#include "server/insight/poll.h"

namespace gslb::insight {
namespace {

// The polls share this, so the work is about the same however large the model is.
constexpr size_t kTotalEffort = 8'000'000;

size_t clients_per_region(const model::Model& model) {
  constexpr size_t kAudience = 32'768;
  return std::clamp<size_t>(kAudience / std::max<size_t>(model.regions.size(), 1), 8, 2048);
}

// An endpoint's traffic is followed once, in the first family that it serves.
bool is_followed_in(Family family, const model::Endpoint& endpoint) {
  return family == (endpoint.serves(Family::kIpv4) ? Family::kIpv4 : Family::kIpv6);
}

// By EndpointId, and in no particular unit.
std::vector<double> traffic_of(const ServerState& state, const Cohort& cohort) {
  const model::Pool& pool = *cohort.front()->pool;
  std::vector<double> traffic(pool.endpoints.size());
  double of_pool = 0;
  double of_cohort = 0;
  if (state.answers_naming) {
    for (size_t id = 0; id < traffic.size(); ++id) {
      traffic[id] =
          static_cast<double>(state.answers_naming(pool, static_cast<model::EndpointId>(id)));
      of_pool += traffic[id];
    }
    // A short TTL multiplies a service's answers, and not its traffic.
    for (const model::Service* service : cohort) {
      of_cohort += static_cast<double>(state.answers_for(*service)) *
                   to_seconds(steering::control_period(service->ttl));
    }
  }
  const double scale = of_pool > 0 ? of_cohort / of_pool : 0;
  for (double& amount : traffic) amount = static_cast<double>(cohort.size()) + amount * scale;
  return traffic;
}

class FlowTracer {
 public:
  FlowTracer(const ServerState& state, const steering::Table& before, const steering::Table& after)
      : state_(state),
        before_(before),
        after_(after),
        audience_(sample_audience(state.atlas(), clients_per_region(*state.model))),
        flows_(state.model->regions.size()),
        traffic_(flows_.size()) {}

  std::vector<Flows> trace(std::span<const Cohort> cohorts) && {
    for (size_t round = 0; round < cohorts.size(); ++round) {
      trace_cohort(cohorts[round], kTotalEffort / cohorts.size(), round);
    }
    for (size_t region = 0; region < flows_.size(); ++region) {
      for (auto& [options, amount] : flows_[region]) amount /= traffic_[region];
    }
    return std::move(flows_);
  }

 private:
  void trace_cohort(const Cohort& cohort, size_t effort, size_t round) {
    const model::Service& service = *cohort.front();
    const std::vector<model::Endpoint>& endpoints = service.pool->endpoints;
    const std::vector<double> traffic = traffic_of(state_, cohort);
    for (const Family family : kFamilies) {
      const auto followed = [&](const model::Endpoint& one) { return is_followed_in(family, one); };
      if (std::ranges::none_of(endpoints, followed)) continue;
      for (const Clientele& clientele : poll_clients(
               {state_.atlas(), before_, after_, service, family, audience_, effort, round})) {
        double amount = 0;
        for (const model::EndpointId id : clientele.endpoints) {
          if (followed(endpoints[id])) amount += traffic[id];
        }
        if (amount > 0) account(clientele, amount);
      }
    }
  }

  void account(const Clientele& clientele, double amount) {
    traffic_[clientele.region] += amount;
    for (const auto& [options, share] : clientele.leaving) {
      if (!options.empty() && options.front() == clientele.region) continue;
      flows_[clientele.region][options] += amount * share;
    }
  }

  const ServerState& state_;
  const steering::Table& before_;
  const steering::Table& after_;
  std::vector<SampleClient> audience_;
  // By RegionId.
  std::vector<Flows> flows_;
  std::vector<double> traffic_;
};

}  // namespace

std::vector<Flows> trace_flows(const ServerState& state, std::span<const steering::Drain> before,
                               std::span<const steering::Drain> after) {
  const auto was = state.table_with({before.begin(), before.end()});
  const auto will_be = state.table_with({after.begin(), after.end()});
  return FlowTracer(state, *was, *will_be).trace(find_cohorts(*state.model, before, after));
}

}  // namespace gslb::insight
