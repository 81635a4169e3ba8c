#include "server/sources/api/weight_ramp.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "server/model/limits.h"

namespace gslb::api {
namespace {

constexpr int kRampSteps = 100;
constexpr Duration kShortestRampStep = 250ms;

// The sums of the weights of endpoints that divide the same clients.
struct RampTotals {
  // Small weights are multiplied, so that 1:1 does not go to 2:1 in one step.
  [[nodiscard]] double meanwhile() const {
    const double larger = std::max(before, after);
    return std::min<double>(larger < kRampSteps ? larger * kRampSteps : larger, limit::kWeight);
  }

  double before = 0;
  double after = 0;
};

// A quorum by weight spans the regions, and a nested pool without a region may lie in any.
bool splits_by_region(const model::Pool& pool) {
  return pool.policy != model::Policy::kWeighted && !pool.min_healthy.by_weight &&
         std::ranges::count(pool.endpoints, model::Endpoint::kNoRegion, &model::Endpoint::region) ==
             0;
}

double share_of_total(double weight, double total) { return total > 0 ? weight / total : 0; }

}  // namespace

std::optional<WeightRamp> WeightRamp::decode(const std::string& text) {
  if (text.empty()) return std::nullopt;
  try {
    const auto stored = nlohmann::json::parse(text);
    return WeightRamp{Time(Duration(stored.at("starts_at").get<int64_t>())),
                      Duration(stored.at("takes").get<int64_t>()),
                      stored.at("from").get<std::vector<double>>()};
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

std::string WeightRamp::encode() const {
  return nlohmann::json{
      {"starts_at", starts_at.time_since_epoch().count()}, {"takes", takes.count()}, {"from", from}}
      .dump();
}

Duration WeightRamp::step() const { return std::max(takes / kRampSteps, kShortestRampStep); }

Time WeightRamp::next_step(Time now) const {
  if (now >= ends_at()) return kNever;
  const int64_t taken = std::max(now - starts_at, Duration()) / step();
  return std::min(starts_at + (taken + 1) * step(), ends_at());
}

std::vector<double> WeightRamp::weights_at(const model::Pool& pool, Time now) const {
  const std::vector<model::Endpoint>& endpoints = pool.endpoints;
  std::vector<double> weights;
  weights.reserve(endpoints.size());
  for (const model::Endpoint& endpoint : endpoints) weights.push_back(endpoint.weight);
  if (now >= ends_at() || takes <= 0s || from.size() != endpoints.size()) return weights;

  const bool is_by_region = splits_by_region(pool);
  std::map<geo::RegionId, RampTotals> groups;
  const auto totals_of = [&](size_t at) -> RampTotals& {
    return groups[is_by_region ? endpoints[at].region : 0];
  };
  for (size_t at = 0; at < from.size(); ++at) {
    totals_of(at).before += from[at];
    totals_of(at).after += weights[at];
  }
  const Duration stepped = std::max(now - starts_at, Duration()) / step() * step();
  for (size_t at = 0; at < from.size(); ++at) {
    const RampTotals& totals = totals_of(at);
    weights[at] = totals.meanwhile() * std::lerp(share_of_total(from[at], totals.before),
                                                 share_of_total(weights[at], totals.after),
                                                 to_seconds(stepped) / to_seconds(takes));
  }
  return weights;
}

// Among regions or the steps of a failover, a weight says only whether it is zero.
Status WeightRamp::check_is_gradual(const model::Pool& pool, const model::Model& model) const {
  if (pool.policy == model::Policy::kWeighted) return {};
  const bool fails_over = pool.policy == model::Policy::kFailover;
  std::map<int64_t, RampTotals> groups;
  for (size_t at = 0; at < from.size(); ++at) {
    const model::Endpoint& endpoint = pool.endpoints[at];
    const geo::RegionId region = endpoint.region != model::Endpoint::kNoRegion
                                     ? endpoint.region
                                     : model.find_shared_pool(endpoint.options->pool)->regions[0];
    RampTotals& totals = groups[fails_over ? static_cast<int64_t>(at) : region];
    totals.before += from[at];
    totals.after += endpoint.weight;
  }
  for (const auto& [group, totals] : groups) {
    if ((totals.before > 0) == (totals.after > 0)) continue;
    return failure(
        "under policy {}, {} whose weight goes to or from 0 loses or gains all its clients at "
        "once; use a drain with a ramp, or policy: weighted",
        to_string(pool.policy), fails_over ? "an endpoint" : "a region");
  }
  return {};
}

void WeightRamp::apply_to(model::Pool& pool, Time now) const {
  const std::vector<double> weights = weights_at(pool, now);
  for (size_t at = 0; at < weights.size(); ++at) {
    // Zero makes a standby, which an endpoint on its way is not.
    const double least = weights[at] > 0 ? 1 : 0;
    pool.endpoints[at].weight = static_cast<uint32_t>(std::max(std::round(weights[at]), least));
  }
}

}  // namespace gslb::api
