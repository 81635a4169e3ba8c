#include "server/admin/survey.h"

#include <algorithm>
#include <array>

namespace gslb {
namespace {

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

ServiceSurvey survey_service(const ServerView& view, ServiceId id) {
  ServiceSurvey service;
  service.endpoints.resize(view.plan().services[id].endpoints.size());
  for (const Pool& pool : view.table->routes[id]->pools) {
    service.all_down |= !pool.candidates.empty() && pool.best.condition == Condition::kDown;
    for (const Candidate& candidate : pool.candidates) {
      EndpointSurvey& endpoint = service.endpoints[candidate.answer.endpoint];
      const Showing here = showing_of(candidate.standing.condition);
      const bool some_up = endpoint.health == Showing::kUp || here == Showing::kUp;
      const bool first = endpoint.health == Showing::kUnused;
      endpoint.health =
          some_up || first ? together(endpoint.health, here) : std::max(endpoint.health, here);
      endpoint.drained = candidate.standing.drained;
      endpoint.drained_share = endpoint.drained ? 1 : 1 - candidate.undrained_share(view.now);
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

}  // namespace

std::string_view to_string(Showing showing) {
  constexpr std::array<std::string_view, 8> kNames{"up",      "failing",  "degraded", "down",
                                                   "ejected", "unprobed", "drained",  "unused"};
  return kNames[static_cast<size_t>(showing)];
}

Survey::Survey(const ServerView& view) : regions(view.plan().regions.size()) {
  for (ServiceId id = 0; id < view.plan().services.size(); ++id) {
    const ServiceSurvey& service = services.emplace_back(survey_service(view, id));
    for (size_t position = 0; position < service.endpoints.size(); ++position) {
      const EndpointSurvey& endpoint = service.endpoints[position];
      RegionSurvey& region = regions[view.plan().services[id].endpoints[position].region];
      region.state = together(region.state, endpoint.state());
      ++region.endpoints;
      if (endpoint.healthy()) ++region.healthy;
      if (endpoint.healthy() && !endpoint.drained) ++region.serving;
    }
  }
}

}  // namespace gslb
