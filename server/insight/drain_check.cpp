#include "server/insight/drain_check.h"

#include <algorithm>
#include <set>

#include "server/insight/cohorts.h"
#include "server/insight/displacement.h"
#include "server/insight/stranding.h"

namespace gslb::insight {
namespace {

// Each costs a survey of the clients, and the operator is waiting.
constexpr size_t kMostOverlapsWeighed = 8;

// The other drains that are in force at one moment.
struct Overlap {
  Time at;
  std::vector<steering::Drain> others;
};

// The moments of the drain's life at which the most is drained: each set that no later one
// contains.
std::vector<Overlap> find_overlaps(const ServerState& state, const steering::Drain& drain) {
  const Time start = std::max(drain.starts_at, state.now);
  std::set<Time> moments{start};
  for (const steering::Drain& other : state.drains) {
    if (other.starts_at > start && !drain.expired(other.starts_at)) moments.insert(other.starts_at);
  }
  std::vector<Overlap> overlaps;
  for (const Time moment : moments) {
    const auto ended = [&](const steering::Drain& other) { return other.expired(moment); };
    if (!overlaps.empty() && std::ranges::none_of(overlaps.back().others, ended))
      overlaps.pop_back();
    Overlap& overlap = overlaps.emplace_back(Overlap{.at = moment});
    for (const steering::Drain& other : state.drains) {
      if (other.starts_at <= moment && !ended(other)) overlap.others.push_back(other);
    }
  }
  return overlaps;
}

std::string occasion(const ServerState& state, const steering::Drain& drain,
                     const Overlap& overlap) {
  if (overlap.at <= std::max(drain.starts_at, state.now)) return "";
  return fmt::format("with the drain that starts in {}, ", format_duration(overlap.at - state.now));
}

struct Reach {
  bool any = false;
  bool any_healthy = false;
};

Reach reach_of(const ServerState& state, const steering::Drain& drain) {
  const model::Model& model = *state.model;
  Reach reach;
  for (const Cohort& cohort : find_cohorts(model, {&drain, 1})) {
    const model::Service& service = *cohort.front();
    if (reach.any_healthy) break;
    for (const steering::FamilyPool& pool : state.table->routes[service.id]->pools) {
      for (const steering::Candidate& candidate : pool.leaves()) {
        if (!drain.covers(model, service.name, service.pool->endpoints[candidate.answer.endpoint]))
          continue;
        reach.any = true;
        reach.any_healthy |= candidate.standing.condition == steering::Condition::kUp;
      }
    }
  }
  return reach;
}

void warn_of_surges(const model::Model& model, const steering::Drain& drain,
                    const Displacement& displacement, DrainVerdict& verdict) {
  if (drain.ramp > 0s) return;
  for (size_t id = 0; id < model.regions.size(); ++id) {
    const RegionOutlook& outlook = displacement.regions[id];
    if (!outlook.gains || outlook.at_first.value_or(0) <= 1) continue;
    verdict.warnings.push_back(fmt::format(
        "{} may reach {:.0f}% before shedding passes the excess on; a ramp gives it time",
        model.regions[id].name, *outlook.at_first * 100));
  }
}

void check_headroom(const ServerState& state, const steering::Drain& drain, Overlap overlap,
                    DrainVerdict& verdict) {
  const std::string when = occasion(state, drain, overlap);
  overlap.others.push_back(drain);
  const Displacement displacement = displace(state, overlap.others);
  const std::string finding = when + describe_headroom(*state.model, displacement);
  if (displacement.headroom == Headroom::kShort) {
    verdict.objections.push_back(finding);
    return;
  }
  if (displacement.headroom != Headroom::kEnough) verdict.warnings.push_back(finding);
  warn_of_surges(*state.model, drain, displacement, verdict);
}

// A partial drain only redistributes, so it does nothing where there is no other endpoint.
void warn_if_futile(const ServerState& state, steering::Drain drain, const Overlap& overlap,
                    DrainVerdict& verdict) {
  drain.percent = 100;
  const auto stuck = find_strandings(state, {&drain, 1}, overlap.others);
  if (stuck.empty()) return;
  verdict.warnings.push_back("there is no other healthy endpoint to take the traffic of " +
                             list_strandings(stuck));
}

}  // namespace

DrainVerdict check_drain(const ServerState& state, const steering::Drain& drain) {
  const Reach reach = reach_of(state, drain);
  if (!reach.any) return {.warnings = {"it covers no endpoint, so it moves nothing"}};

  DrainVerdict verdict;
  const std::vector<Overlap> overlaps = find_overlaps(state, drain);
  for (const Overlap& overlap : overlaps) {
    const auto stranded = find_strandings(state, {&drain, 1}, overlap.others);
    if (stranded.empty()) continue;
    verdict.objections.push_back(
        fmt::format("{}it would leave no healthy endpoint for {}{}",
                    occasion(state, drain, overlap), list_strandings(stranded),
                    reach.any_healthy ? "" : "; none that it covers is healthy now"));
    return verdict;
  }
  if (!reach.any_healthy) return verdict;
  if (drain.percent < 100) warn_if_futile(state, drain, overlaps.front(), verdict);

  const auto has_feed = [](const model::Region& region) { return region.load.has_value(); };
  if (std::ranges::none_of(state.model->regions, has_feed)) {
    verdict.warnings.emplace_back("headroom is unknown: no region has a load feed");
    return verdict;
  }
  for (size_t index = 0; index < overlaps.size() && verdict.objections.empty(); ++index) {
    if (index == kMostOverlapsWeighed) {
      verdict.warnings.push_back(occasion(state, drain, overlaps[index]) +
                                 "and with later ones, headroom was not weighed");
      break;
    }
    check_headroom(state, drain, overlaps[index], verdict);
  }
  return verdict;
}

std::optional<Departures::Ttls> Departures::longest_ttls(const steering::Drain& drain) {
  if (!drain.service.empty()) {
    const model::Service* service = model_.find_service(drain.service);
    const auto covered = [&](const model::Endpoint& one) {
      return drain.covers(model_, service->name, one);
    };
    if (service == nullptr || std::ranges::none_of(service->pool->endpoints, covered))
      return std::nullopt;
    return Ttls{service->ttl, service->min_ttl};
  }
  const std::optional<geo::RegionId> region = model_.find_region(drain.region);
  if (!region) return std::nullopt;
  const auto [entry, is_new] = by_region_.try_emplace(*region);
  std::optional<Ttls>& longest = entry->second;
  if (!is_new) return longest;
  for (const model::Service& service : model_.services) {
    if (longest && service.ttl <= longest->ttl && service.min_ttl <= longest->min_ttl) continue;
    if (!std::ranges::binary_search(service.pool->regions, *region)) continue;
    const Ttls so_far = longest.value_or(Ttls{0s, 0s});
    longest = Ttls{std::max(so_far.ttl, service.ttl), std::max(so_far.min_ttl, service.min_ttl)};
  }
  return longest;
}

Time Departures::clients_gone_at(const steering::Drain& drain) {
  const Time complete = drain.starts_at + drain.ramp;
  const std::optional<Ttls> longest = longest_ttls(drain);
  if (!longest) return complete;
  // min_ttl is served from the order until the start. During a ramp the TTL is back to normal.
  if (drain.ramp > 0s) return complete + longest->ttl;
  return std::max<Time>(complete + longest->min_ttl, drain.created_at + longest->ttl);
}

}  // namespace gslb::insight
