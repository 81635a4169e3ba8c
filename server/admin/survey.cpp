#include "server/admin/survey.h"

#include <algorithm>
#include <array>
#include <map>

namespace gslb {
namespace {

// As in the packaged alert. A lower threshold of ejection takes its place.
constexpr double kBrownOutRatio = 0.05;

Showing showing_of(Condition condition) {
  switch (condition) {
    case Condition::kUp:
      return Showing::kUp;
    case Condition::kUnprobed:
      return Showing::kUnprobed;
    case Condition::kEjected:
      return Showing::kEjected;
    case Condition::kDown:
      break;
  }
  return Showing::kDown;
}

Showing together(Showing so_far, Showing next) {
  if (so_far == Showing::kUnused || so_far == next) return next;
  return std::max(so_far, next) == Showing::kFailing ? Showing::kFailing : Showing::kDegraded;
}

// A candidate is as well as its best address, which says nothing of the others.
void weigh_checks(EndpointSurvey& endpoint) {
  for (const CheckView& check : endpoint.checks) {
    if (!endpoint.healthy()) return;
    if (check.condition == Condition::kDown) endpoint.health = Showing::kDegraded;
    if (check.status.breaker.wavering()) {
      endpoint.health = together(endpoint.health, Showing::kFailing);
    }
  }
}

// Of an endpoint's two families, the one that takes more clients speaks for it.
void weigh_shares(EndpointSurvey& endpoint, const Candidate& candidate, double admit, Time now) {
  double kept = candidate.standing.drained ? 0 : 1;
  for (const Ramp& drain : candidate.drains) kept = std::min(kept, drain.at(now));
  endpoint.drained = candidate.standing.drained;
  endpoint.drained_share = 1 - kept;
  if (!candidate.standing.healthy()) return;

  const double undrained = candidate.undrained_share(now);
  const double slow_start = candidate.slow_start.at(now);
  const double intake = undrained * std::min(slow_start, admit);
  if (intake < endpoint.intake) return;
  endpoint.intake = intake;
  endpoint.warmth.reset();
  if (undrained * slow_start < kept) endpoint.warmth = undrained * slow_start;
}

ServiceSurvey survey_service(const ServerView& view, ServiceId id) {
  ServiceSurvey service;
  service.endpoints.resize(view.plan().services[id].endpoints.size());
  const Route& route = *view.table->routes[id];
  for (const Pool& pool : route.pools) {
    service.all_down |= !pool.candidates.empty() && pool.best.condition == Condition::kDown;
    for (const Candidate& candidate : pool.candidates) {
      EndpointSurvey& endpoint = service.endpoints[candidate.answer.endpoint];
      const Showing here = showing_of(candidate.standing.condition);
      const bool some_up = endpoint.health == Showing::kUp || here == Showing::kUp;
      const bool first = endpoint.health == Showing::kUnused;
      endpoint.health =
          some_up || first ? together(endpoint.health, here) : std::max(endpoint.health, here);
      const AdmitByPriority& admit = view.table->regions[candidate.region].admit;
      weigh_shares(endpoint, candidate, admit[static_cast<size_t>(route.priority)], view.now);
    }
  }
  std::span<const CheckView> rest = view.checks[id];
  while (!rest.empty()) {
    const EndpointId owner = rest.front().member.endpoint;
    const auto end = std::ranges::find_if(
        rest, [owner](const CheckView& check) { return check.member.endpoint != owner; });
    EndpointSurvey& endpoint = service.endpoints[owner];
    endpoint.checks = {rest.begin(), end};
    weigh_checks(endpoint);
    rest = {end, rest.end()};
  }
  return service;
}

void count_endpoint(RegionSurvey& region, const EndpointSurvey& endpoint) {
  region.state = together(region.state, endpoint.state());
  region.health = together(region.health, endpoint.health);
  region.drained_share += endpoint.drained_share;
  ++region.endpoints;
  if (endpoint.healthy()) ++region.healthy;
  if (endpoint.healthy() && !endpoint.drained) ++region.serving;
}

void weigh_load(RegionSurvey& region, const FeedSettings& feed, const RegionLoad& load) {
  const bool fresh = load.report && !load.stale;
  region.overloaded = fresh && load.report->utilization > 1;
  if (!feed.ejection) return;
  // The errors of a region that is out are not judged, so its ratio is only what it once was.
  const bool judged = fresh && load.live && load.report->counts;
  if (judged || load.outlier.ejected) region.error_ratio = load.outlier.error_ratio;
  region.brown_out =
      judged && load.outlier.error_ratio >= std::min(kBrownOutRatio, feed.ejection->threshold);
}

}  // namespace

std::string_view to_string(Showing showing) {
  constexpr std::array<std::string_view, 8> kNames{"up",      "failing",  "degraded", "down",
                                                   "ejected", "unprobed", "drained",  "unused"};
  return kNames[static_cast<size_t>(showing)];
}

Survey::Survey(const ServerView& view) : regions(view.plan().regions.size()) {
  const Plan& plan = view.plan();
  std::vector<int> services_in(regions.size());
  for (ServiceId id = 0; id < plan.services.size(); ++id) {
    const ServiceSurvey& service = services.emplace_back(survey_service(view, id));
    std::map<RegionId, double> intakes;
    for (size_t position = 0; position < service.endpoints.size(); ++position) {
      const RegionId region = plan.services[id].endpoints[position].region;
      count_endpoint(regions[region], service.endpoints[position]);
      intakes[region] = std::max(intakes[region], service.endpoints[position].intake);
    }
    for (const auto& [region, intake] : intakes) {
      regions[region].intake += intake;
      ++services_in[region];
    }
  }
  for (size_t id = 0; id < regions.size(); ++id) {
    RegionSurvey& region = regions[id];
    region.drained_share /= std::max(region.endpoints, 1);
    region.intake /= std::max(services_in[id], 1);
    if (const auto& feed = plan.regions[id].load) weigh_load(region, *feed, view.loads[id]);
  }
}

bool Survey::all_overloaded() const {
  const auto serves = [](const RegionSurvey& region) { return region.serving > 0; };
  const auto has_room = [&](const RegionSurvey& region) {
    return serves(region) && !region.overloaded;
  };
  return std::ranges::any_of(regions, serves) && std::ranges::none_of(regions, has_room);
}

}  // namespace gslb
