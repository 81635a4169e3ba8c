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

json check_json(const Target& target, const std::optional<IpAddress>& address, Time now) {
  const CheckStatus& status = target.status;
  const Breaker& breaker = status.breaker;
  const bool probed = status.last_result.has_value();
  return {
      {"address", null_if_empty(address ? address->to_string() : "")},
      {"breaker", breaker_name(breaker.state)},
      {"since", null_unless(breaker.state != BreakerState::kUnknown, time_json(breaker.since))},
      {"reason", null_if_empty(target.trouble())},
      {"latency_s", null_unless(probed, to_seconds(status.latency))},
      {"age_s", null_unless(probed, to_seconds(now - status.last_result.value_or(now)))},
      {"retry_at", null_unless(breaker.state == BreakerState::kOpen, time_json(breaker.retry_at))}};
}

struct Explanation {
  std::optional<Time> since;
  std::string reason;
};

Explanation explain_checks(const Health& health, const Pool& pool,
                           std::span<const Member> members) {
  Explanation explanation;
  std::vector<std::string> reasons;
  for (const Member& member : members) {
    const Target& check = health.target(member);
    const Breaker& breaker = check.status.breaker;
    if (breaker.state != BreakerState::kUnknown && !check.outvoted()) {
      explanation.since = std::max(explanation.since.value_or(Time()), breaker.since);
    }
    const std::string reason = check.trouble();
    if (reason.empty()) continue;
    const std::optional<IpAddress> address = member.address(pool);
    reasons.push_back(members.size() > 1 && address ? address->to_string() + ": " + reason
                                                    : reason);
  }
  explanation.reason = join(reasons, "; ");
  return explanation;
}

std::optional<Time> first_failure(const Health& health, std::span<const Member> members) {
  std::optional<Time> first;
  for (const Member& member : members) {
    const std::optional<Time> since = health.target(member).status.failing_since;
    if (since) first = std::min(*since, first.value_or(kNever));
  }
  return first;
}

Explanation explain_health(const ServerView& view, const Pool& pool, const Endpoint& endpoint,
                           const EndpointSurvey& survey) {
  if (survey.health == Showing::kEjected) {
    const Outlier& outlier = view.loads[endpoint.region].outlier;
    return {.reason =
                fmt::format("ejected until {}: {:.0f}% of the region's requests failed",
                            format_rfc3339(to_wall(outlier.until)), outlier.error_ratio * 100)};
  }
  Explanation explanation = explain_checks(view.health, pool, survey.members);
  if (survey.health == Showing::kFailing) {
    explanation.since = first_failure(view.health, survey.members);
  }
  return explanation;
}

Explanation explain_state(const ServerView& view, const Pool& pool, const Endpoint& endpoint,
                          const EndpointSurvey& survey) {
  Explanation health = explain_health(view, pool, endpoint, survey);
  if (!survey.drained) return health;
  for (const Drain& drain : view.drains) {
    const Time complete = drain.starts_at + drain.ramp;
    if (drain.percent < 100 || complete > view.now) continue;
    if (!drain.covers(*view.model, pool.is_shared ? "" : pool.name, endpoint)) continue;
    std::string reason = "drained by " + drain.actor;
    if (!drain.reason.empty()) reason += ": " + drain.reason;
    if (!health.reason.empty()) reason += "; also " + health.reason;
    return {complete, std::move(reason)};
  }
  return health;
}

json endpoint_json(const ServerView& view, const Pool& pool, EndpointId position,
                   const EndpointSurvey& survey) {
  const Endpoint& endpoint = pool.endpoints[position];
  json addresses = json::array();
  for (const IpAddress& address : endpoint.addresses) addresses.push_back(address.to_string());
  json checks = json::array();
  for (const Member& member : survey.members) {
    checks.push_back(check_json(view.health.target(member), member.address(pool), view.now));
  }
  const Explanation why = explain_state(view, pool, endpoint, survey);
  return {{"region", view.model->regions[endpoint.region].name},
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
          {"answers", view.answers->of(pool, position)},
          {"checks", std::move(checks)}};
}

json endpoints_json(const ServerView& view, const Pool& pool) {
  json endpoints = json::array();
  EndpointId position = 0;
  for (const EndpointSurvey& endpoint : survey_endpoints(view, pool)) {
    endpoints.push_back(endpoint_json(view, pool, position++, endpoint));
  }
  return endpoints;
}

json service_json(const ServerView& view, const Service& service) {
  const Pool& pool = *service.pool;
  const uint64_t fallback_answers = view.answers->of_fallback(service);
  return {{"name", service.name},
          {"pool", null_if_empty(service.pool_name)},
          {"policy", to_string(pool.policy)},
          {"priority", to_string(pool.priority)},
          {"ttl_s", service.ttl.count()},
          {"all_down", view.table->routes[service.id]->is_all_down()},
          {"answers", view.answers->of(service) + fallback_answers},
          {"fallback_answers", fallback_answers},
          {"endpoints", pool.is_shared ? json::array() : endpoints_json(view, pool)}};
}

json shared_pools_json(const ServerView& view) {
  std::vector<size_t> users(view.model->pools.id_limit());
  for (const Service& service : view.model->services) ++users[service.pool->id];
  json pools = json::array();
  for (const Pool& pool : view.model->pools) {
    if (!pool.is_shared) continue;
    pools.push_back(
        {{"name", pool.name},
         {"policy", to_string(pool.policy)},
         {"priority", to_string(pool.priority)},
         {"services", users[pool.id]},
         {"all_down", users[pool.id] > 0 && view.table->pool_routes[pool.id]->is_all_down()},
         {"endpoints", endpoints_json(view, pool)}});
  }
  return pools;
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
  const Region& region = view.model->regions[id];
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
  for (const Region& region : view.model->regions) {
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
  const std::vector<uint64_t> answers = view.answers->by_region();
  json regions = json::array();
  for (RegionId id = 0; id < static_cast<RegionId>(answers.size()); ++id) {
    regions.push_back(region_json(view, id, survey.regions[id], answers[id]));
  }
  json services = json::array();
  for (const Service& service : view.model->services) {
    services.push_back(service_json(view, service));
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
          {"pools", shared_pools_json(view)},
          {"services", std::move(services)},
          {"drains", drains_json(view.drains, *view.model, view.now)},
          {"fleet", fleet_json(view)},
          {"recent", recent_json(view)}};
}

}  // namespace gslb
