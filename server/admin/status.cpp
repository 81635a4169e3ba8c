#include <algorithm>
#include <numeric>

#include "base/program.h"
#include "base/text.h"
#include "server/admin/drain_order.h"
#include "server/admin/fleet_forms.h"
#include "server/admin/json_forms.h"
#include "server/admin/survey.h"

namespace gslb {
namespace {

using nlohmann::json;

std::string_view breaker_name(BreakerState state) {
  constexpr std::array<std::string_view, 4> kNames{"unknown", "closed", "open", "half_open"};
  return kNames[static_cast<size_t>(state)];
}

std::string check_reason(const CheckView& check) {
  const CheckStatus& status = check.status;
  if (!status.obstacle.empty()) return "cannot be probed: " + status.obstacle;
  if (check.outvoted()) return describe_outvoting(status.cause, check.condition, check.votes);
  if (!status.cause.empty()) return status.cause;
  if (check.condition != Condition::kDown) return "";
  return status.breaker.down() ? "down before the restart" : "down by the other nameservers' votes";
}

json check_json(const CheckView& check, Time now) {
  const CheckStatus& status = check.status;
  const Breaker& breaker = status.breaker;
  const bool probed = status.last_result.has_value();
  return {
      {"address", null_if_empty(check.member.address ? check.member.address->to_string() : "")},
      {"breaker", breaker_name(breaker.state)},
      {"since", null_unless(breaker.state != BreakerState::kUnknown, time_json(breaker.since))},
      {"reason", null_if_empty(check_reason(check))},
      {"latency_s", null_unless(probed, to_seconds(status.latency))},
      {"age_s", null_unless(probed, to_seconds(now - status.last_result.value_or(now)))},
      {"retry_at", null_unless(breaker.state == BreakerState::kOpen, time_json(breaker.retry_at))}};
}

struct Explanation {
  std::optional<Time> since;
  std::string reason;
};

Explanation explain_checks(std::span<const CheckView> checks) {
  Explanation explanation;
  std::vector<std::string> reasons;
  for (const CheckView& check : checks) {
    const Breaker& breaker = check.status.breaker;
    if (breaker.state != BreakerState::kUnknown && !check.outvoted()) {
      explanation.since = std::max(explanation.since.value_or(Time()), breaker.since);
    }
    const std::string reason = check_reason(check);
    if (reason.empty()) continue;
    const bool needs_address = checks.size() > 1 && check.member.address;
    reasons.push_back(needs_address ? check.member.address->to_string() + ": " + reason : reason);
  }
  explanation.reason = join(reasons, "; ");
  return explanation;
}

std::optional<Time> first_failure(std::span<const CheckView> checks) {
  std::optional<Time> first;
  for (const CheckView& check : checks) {
    const std::optional<Time> since = check.status.failing_since;
    if (since) first = std::min(*since, first.value_or(kNever));
  }
  return first;
}

Explanation explain_health(const ServerView& view, const Endpoint& endpoint,
                           const EndpointSurvey& survey) {
  if (survey.health == Showing::kEjected) {
    const Outlier& outlier = view.loads[endpoint.region].outlier;
    return {.reason =
                fmt::format("ejected until {}: {:.0f}% of the region's requests failed",
                            format_rfc3339(to_wall(outlier.until)), outlier.error_ratio * 100)};
  }
  Explanation explanation = explain_checks(survey.checks);
  if (survey.health == Showing::kFailing) explanation.since = first_failure(survey.checks);
  return explanation;
}

Explanation explain_state(const ServerView& view, const Service& service, const Endpoint& endpoint,
                          const EndpointSurvey& survey) {
  Explanation health = explain_health(view, endpoint, survey);
  if (!survey.drained) return health;
  for (const Drain& drain : view.drains) {
    const Time complete = drain.starts_at + drain.ramp;
    if (drain.percent < 100 || complete > view.now) continue;
    if (!drain.covers(view.plan(), service, endpoint)) continue;
    std::string reason = "drained by " + drain.actor;
    if (!drain.reason.empty()) reason += ": " + drain.reason;
    if (!health.reason.empty()) reason += "; also " + health.reason;
    return {complete, std::move(reason)};
  }
  return health;
}

json endpoint_json(const ServerView& view, ServiceId id, EndpointId position,
                   const EndpointSurvey& survey) {
  const Service& service = view.plan().services[id];
  const Endpoint& endpoint = service.endpoints[position];
  json addresses = json::array();
  for (const IpAddress& address : endpoint.addresses) addresses.push_back(address.to_string());
  json checks = json::array();
  for (const CheckView& check : survey.checks) checks.push_back(check_json(check, view.now));
  const Explanation why = explain_state(view, service, endpoint, survey);
  return {{"region", view.plan().regions[endpoint.region].name},
          {"name", endpoint.name},
          {"addresses", std::move(addresses)},
          {"cname", null_if_empty(endpoint.cname)},
          {"weight", endpoint.weight},
          {"state", to_string(survey.state())},
          {"health", to_string(survey.health)},
          {"since", time_json(why.since)},
          {"reason", null_if_empty(why.reason)},
          {"drained_percent", survey.drained_share * 100},
          {"slow_start", number_json(survey.warmth)},
          {"answers", view.answers.of(id, position)},
          {"checks", std::move(checks)}};
}

json service_json(const ServerView& view, ServiceId id, const ServiceSurvey& survey) {
  const Service& service = view.plan().services[id];
  const uint64_t fallback_answers = view.answers.of(id, SteeredAnswer::kFallback);
  uint64_t answers = fallback_answers;
  json endpoints = json::array();
  EndpointId position = 0;
  for (const EndpointSurvey& endpoint : survey.endpoints) {
    answers += view.answers.of(id, position);
    endpoints.push_back(endpoint_json(view, id, position++, endpoint));
  }
  return {{"name", service.name},
          {"policy", to_string(service.policy)},
          {"priority", to_string(service.priority)},
          {"ttl_s", service.ttl.count()},
          {"all_down", survey.all_down},
          {"answers", answers},
          {"fallback_answers", fallback_answers},
          {"endpoints", std::move(endpoints)}};
}

json feed_json(const FeedSettings& feed, const RegionLoad& load, Time now) {
  return {{"source", feed.url.empty() ? "pushed" : "polled"},
          {"age_s", null_unless(load.report.has_value(), to_seconds(now - load.heard_at))},
          {"stale", load.stale},
          {"fault", null_if_empty(load.fault)}};
}

json restraint_json(Restraint restraint) {
  if (restraint == Restraint::kNone) return nullptr;
  return {{"reason", to_string(restraint)}, {"advice", advice_on(restraint)}};
}

json region_json(const ServerView& view, RegionId id, const RegionSurvey& survey,
                 uint64_t answers) {
  const Region& region = view.plan().regions[id];
  const RegionLoad& load = view.loads[id];
  const double ceiling = load.ceiling.at(view.now);
  const bool ejects = region.load && region.load->ejection;
  return {{"name", region.name},
          {"location", {region.location.latitude, region.location.longitude}},
          {"capacity", region.capacity},
          {"state", to_string(survey.state)},
          {"health", to_string(survey.health)},
          {"drained_percent", survey.drained_share * 100},
          {"intake", null_unless(survey.serving > 0, survey.intake)},
          {"endpoints", survey.endpoints},
          {"endpoints_serving", survey.serving},
          {"answers", answers},
          {"admit", load.admission.admit},
          {"shedding", load.shedding},
          {"slow_start", null_unless(load.live && ceiling < 1, ceiling)},
          {"utilization", load.report ? json(load.report->utilization) : json()},
          {"binding", load.report ? json(load.report->binding) : json()},
          {"target", region.load ? json(view.target(id)) : json()},
          {"restraint", restraint_json(load.restraint)},
          {"overloaded", survey.overloaded},
          {"error_ratio", number_json(survey.error_ratio)},
          {"error_threshold", ejects ? json(region.load->ejection->threshold) : json()},
          {"brown_out", survey.brown_out},
          {"feed", region.load ? feed_json(*region.load, load, view.now) : json()},
          {"ejected_until", null_unless(load.outlier.ejected, time_json(load.outlier.until))}};
}

json region_trend_json(const Trends& trends, const std::string& name) {
  json utilization = json::array();
  json admit = json::array();
  json answers = json::array();
  json share = json::array();
  for (const auto& step : trends.steps()) {
    const auto found = step->regions.find(name);
    const bool existed = found != step->regions.end();
    const Trends::Point point = existed ? found->second : Trends::Point();
    utilization.push_back(number_json(point.utilization));
    admit.push_back(null_unless(existed, point.admit));
    answers.push_back(point.answers);
    share.push_back(number_json(point.share));
  }
  return {{"name", name},
          {"utilization", std::move(utilization)},
          {"admit", std::move(admit)},
          {"answers", std::move(answers)},
          {"share", std::move(share)}};
}

json recent_json(const ServerView& view) {
  json times = json::array();
  json windows = json::array();
  for (const auto& step : view.trends.steps()) {
    times.push_back(time_json(step->at));
    windows.push_back(to_seconds(step->share_window));
  }
  json regions = json::array();
  for (const Region& region : view.plan().regions) {
    regions.push_back(region_trend_json(view.trends, region.name));
  }
  return {{"step_s", to_seconds(Trends::kStep)},
          {"at", std::move(times)},
          {"share_window_s", std::move(windows)},
          {"regions", std::move(regions)}};
}

uint64_t queries_answered(const TrafficCounts& traffic) {
  uint64_t total = 0;
  for (const auto& by_rcode : traffic.queries) {
    total = std::accumulate(by_rcode.begin(), by_rcode.end(), total);
  }
  return total;
}

}  // namespace

json status_json(const ServerView& view) {
  const Survey survey(view);
  const std::vector<uint64_t> answers = answers_by_region(view.answers);
  json regions = json::array();
  for (RegionId id = 0; id < static_cast<RegionId>(answers.size()); ++id) {
    regions.push_back(region_json(view, id, survey.regions[id], answers[id]));
  }
  json services = json::array();
  for (ServiceId id = 0; id < survey.services.size(); ++id) {
    services.push_back(service_json(view, id, survey.services[id]));
  }
  return {{"version", version()},
          {"now", time_json(view.now)},
          {"started_at", time_json(view.started_at)},
          {"ready", view.ready},
          {"generation", view.reloads.generation},
          {"last_reload", view.reloads.last ? reload_json(*view.reloads.last) : json()},
          {"restart_required", view.restart_required},
          {"store",
           {{"ok", view.store.ok()},
            {"error", view.store ? json() : json(view.store.error().message)}}},
          {"queries", queries_answered(view.traffic)},
          {"probe_lag_s", to_seconds(view.probe_lag)},
          {"all_overloaded", survey.all_overloaded()},
          {"regions", std::move(regions)},
          {"services", std::move(services)},
          {"drains", drains_json(view.drains, view.plan(), view.now)},
          {"fleet", fleet_json(view)},
          {"recent", recent_json(view)}};
}

}  // namespace gslb
