#include "server/model/service.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

namespace gslb::model {

void Pool::reset_to_declared() {
  if (!declared.empty()) endpoints = std::exchange(declared, {});
  nested.clear();
  depth = 1;
  regions.clear();
  geo.reserve({}, {});
  cname_targets.clear();
}

bool Pool::draws_by_name() const {
  const auto has_cap = [](const Endpoint& one) { return one.options->max_share < 1; };
  return !nested.empty() || std::ranges::any_of(endpoints, has_cap);
}

const probes::ProbeSettings* Pool::slowest_probe() const {
  const auto time_taken = [](const probes::ProbeTiming& timing) {
    return timing.interval + (timing.fall - 1) * timing.recheck + timing.timeout;
  };
  const probes::ProbeSettings* slowest = nullptr;
  for (const Endpoint& endpoint : endpoints) {
    for (const probes::ProbeSettings& probe : probes_of(endpoint)) {
      if (slowest == nullptr || time_taken(probe.timing) > time_taken(slowest->timing)) {
        slowest = &probe;
      }
    }
  }
  return slowest;
}

bool Pool::serves(Family family) const {
  return std::ranges::any_of(endpoints, [&](const Endpoint& one) { return one.serves(family); });
}

bool Pool::needs_geography() const { return ranks_regions(policy) || geo.any_strict(); }

bool same_settings(const Pool& a, const Pool& b) {
  const auto settings = [](const Pool& one) {
    return std::tie(one.policy, one.priority, one.geo, one.all_down, one.fallback, one.probes,
                    one.as_declared(), one.min_healthy, one.split, one.answers, one.exclusive,
                    one.failback);
  };
  return settings(a) == settings(b);
}

bool same_settings(const Service& a, const Service& b) {
  const auto settings = [](const Service& one) {
    return std::tie(one.ttl, one.min_ttl, one.address_hints, one.pool_name);
  };
  return settings(a) == settings(b) && (!a.pool_name.empty() || same_settings(*a.pool, *b.pool));
}

std::string_view to_string(Policy policy) {
  return std::array{"nearest", "failover", "weighted", "latency"}.at(static_cast<size_t>(policy));
}

std::string_view to_string(Priority priority) {
  return std::array{"low", "normal", "high"}.at(static_cast<size_t>(priority));
}

std::string_view to_string(Split split) { return split == Split::kSubnet ? "subnet" : "query"; }

std::string to_string(Quorum quorum) {
  if (quorum.share <= 0) return fmt::to_string(quorum.count);
  return fmt::format("{:g}%{}", quorum.share * 100, quorum.by_weight ? " of the weight" : "");
}

}  // namespace gslb::model
