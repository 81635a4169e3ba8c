#include "server/admin/status.h"

#include <algorithm>
#include <numeric>

#include "base/program.h"
#include "base/text.h"
#include "server/admin/alias_forms.h"
#include "server/admin/drain_order.h"
#include "server/admin/fleet_forms.h"
#include "server/admin/json_forms.h"
#include "server/admin/json_writer.h"
#include "server/admin/kubernetes_forms.h"
#include "server/admin/latency_forms.h"
#include "server/admin/notify_forms.h"
#include "server/admin/order_forms.h"
#include "server/admin/primary_forms.h"
#include "server/admin/secondary_forms.h"
#include "server/admin/survey.h"
#include "server/admin/update_forms.h"
#include "server/model/zone_alias_region.h"
#include "server/steering/holds.h"

namespace gslb::admin {
namespace {

using nlohmann::json;

std::string_view breaker_name(probes::BreakerState state) {
  constexpr std::array<std::string_view, 4> kNames{"unknown", "closed", "open", "half_open"};
  return kNames[static_cast<size_t>(state)];
}

// A large status has so many endpoints that a field for what few of them have would tell.
void write_if_set(JsonWriter& out, const char* key, bool set) {
  if (set) out.key(key).boolean(true);
}

void write_check(JsonWriter& out, const steering::Target& target, const model::Pool& pool,
                 const steering::Member& member, Time now) {
  const std::optional<IpAddress> address = member.address(pool);
  const probes::CheckStatus& status = target.status;
  const probes::Breaker& breaker = status.breaker;
  const auto only_if = [](bool known, auto value) {
    return known ? std::optional(value) : std::nullopt;
  };
  const bool probed = status.last_result.has_value();
  out.object([&] {
    out.key("address").text_or_null(address ? address->to_string() : "");
    if (const std::string probe = probe_label(pool, member); !probe.empty())
      out.key("probe").text(probe);
    out.key("breaker").text(breaker_name(breaker.state));
    out.key("since").time(only_if(breaker.state != probes::BreakerState::kUnknown, breaker.since));
    out.key("reason").text_or_null(target.trouble());
    out.key("latency_s").number(only_if(probed, to_seconds(status.latency)));
    out.key("age_s").number(only_if(probed, to_seconds(now - status.last_result.value_or(now))));
    out.key("retry_at")
        .time(only_if(breaker.state == probes::BreakerState::kOpen, breaker.retry_at));
  });
}

struct Explanation {
  std::optional<Time> since;
  std::string reason;
};

Explanation explain_checks(const steering::Health& health, const model::Pool& pool,
                           std::span<const steering::Member> members) {
  Explanation explanation;
  std::vector<std::string> reasons;
  for (const steering::Member& member : members) {
    const steering::Target& check = health.target(member);
    const probes::Breaker& breaker = check.status.breaker;
    if (breaker.state != probes::BreakerState::kUnknown && !check.outvoted()) {
      explanation.since = std::max(explanation.since.value_or(Time()), breaker.since);
    }
    std::string reason = check.trouble();
    if (reason.empty()) continue;
    if (const std::string probe = probe_label(pool, member); !probe.empty()) {
      reason.insert(0, probe + ": ");
    }
    const std::optional<IpAddress> address = member.address(pool);
    if (address && members.back().position > 0) reason.insert(0, address->to_string() + ": ");
    reasons.push_back(std::move(reason));
  }
  explanation.reason = join(reasons, "; ");
  return explanation;
}

std::optional<Time> first_failure(const steering::Health& health,
                                  std::span<const steering::Member> members) {
  std::optional<Time> first;
  for (const steering::Member& member : members) {
    const std::optional<Time> since = health.target(member).status.failing_since;
    if (since) first = std::min(*since, first.value_or(kNever));
  }
  return first;
}

Explanation explain_health(const ServerView& view, const model::Pool& pool,
                           const model::Endpoint& endpoint, const EndpointSurvey& survey) {
  if (survey.health == DisplayState::kEjected) {
    const steering::Outlier& outlier = view.loads[endpoint.region].outlier;
    return {.reason =
                fmt::format("ejected until {}: {:.0f}% of the region's requests failed",
                            format_rfc3339(to_wall(outlier.until)), outlier.error_ratio * 100)};
  }
  Explanation explanation = explain_checks(view.health, pool, survey.members);
  if (survey.health == DisplayState::kFailing) {
    explanation.since = first_failure(view.health, survey.members);
  }
  return explanation;
}

std::string describe_effect(const steering::Drain& order) {
  if (order.kind == steering::OrderKind::kHold) return "held out since a failover";
  return fmt::format("{} by {}{}{}",
                     order.kind == steering::OrderKind::kDrain ? "drained" : "forced up",
                     order.actor, order.reason.empty() ? "" : ": ", order.reason);
}

// `service` is empty for a shared pool as such.
Explanation explain_state(const ServerView& view, std::string_view service, const model::Pool& pool,
                          const model::Endpoint& endpoint, const EndpointSurvey& survey) {
  Explanation health = explain_health(view, pool, endpoint, survey);
  if (survey.below_min_healthy) {
    health.reason += health.reason.empty() ? "" : "; ";
    health.reason += "its pool has fewer up than min_healthy";
  }
  if (!survey.drained && !survey.held && !survey.forced_up) return health;
  for (const steering::Drain& drain : survey.drained ? view.drains : view.overrides) {
    const Time complete = drain.starts_at + drain.ramp;
    if (drain.percent < 100 || complete > view.now) continue;
    if (!drain.covers(*view.model, service, endpoint)) continue;
    std::string reason = describe_effect(drain);
    if (!health.reason.empty()) reason += "; also " + health.reason;
    return {complete, std::move(reason)};
  }
  return health;
}

void write_endpoint(JsonWriter& out, const ServerView& view, std::string_view service,
                    const model::Pool& pool, model::EndpointId position,
                    const EndpointSurvey& survey) {
  const model::Endpoint& endpoint = pool.endpoints[position];
  const Explanation why = explain_state(view, service, pool, endpoint, survey);
  out.object([&] {
    out.key("region").text(view.model->regions[endpoint.region].name);
    out.key("name").text(endpoint.name);
    out.key("addresses").array([&] {
      for (const IpAddress& address : endpoint.addresses) out.text(address.to_string());
    });
    out.key("cname").text_or_null(endpoint.cname);
    out.key("weight").integer(endpoint.weight);
    out.key("state").text(to_string(survey.state()));
    out.key("health").text(to_string(survey.health));
    out.key("since").time(why.since);
    out.key("reason").text_or_null(why.reason);
    write_if_set(out, "forced_up", survey.forced_up);
    write_if_set(out, "held", survey.held);
    write_if_set(out, "below_min_healthy", survey.below_min_healthy);
    out.key("drained_percent").number(survey.drained_share * 100);
    out.key("slow_start").number(survey.warmth);
    out.key("answers").integer(view.answers->of(pool, position));
    out.key("checks").array([&] {
      for (const steering::Member& member : survey.members) {
        write_check(out, view.health.target(member), pool, member, view.now);
      }
    });
  });
}

void write_each_endpoint(JsonWriter& out, const ServerView& view, std::string_view service,
                         const model::Pool& pool) {
  model::EndpointId position = 0;
  for (const EndpointSurvey& endpoint : survey_endpoints(view, pool)) {
    write_endpoint(out, view, service, pool, position++, endpoint);
  }
}

void write_policy(JsonWriter& out, const model::Pool& pool) {
  out.key("policy").text(to_string(pool.policy));
  out.key("priority").text(to_string(pool.priority));
  write_if_set(out, "exclusive", pool.exclusive);
  if (!steering::holds_failovers(pool)) return;
  out.key("failback")
      .text(pool.failback == model::kManualFailback ? "manual" : format_duration(pool.failback));
}

// Only where the API can set them, and they divide the clients.
void write_weights(JsonWriter& out, const ServerView& view, const model::Pool& pool) {
  const bool shares_a_region = pool.regions.size() < pool.endpoints.size();
  const bool is_weighed = pool.policy == model::Policy::kWeighted ||
                          (model::ranks_regions(pool.policy) && shares_a_region);
  if (!is_weighed || pool.as_declared().size() < 2) return;
  out.key("weights").array([&] {
    for (const model::Endpoint& endpoint : pool.as_declared()) {
      const bool is_placed = endpoint.region != model::Endpoint::kNoRegion;
      out.object([&] {
        out.key("region").text_or_null(is_placed ? view.model->regions[endpoint.region].name : "");
        out.key("name").text(endpoint.name);
        out.key("weight").integer(endpoint.weight);
      });
    }
  });
}

void write_service(JsonWriter& out, const ServerView& view, const model::Service& service,
                   const OwnDrains& own_drains) {
  const model::Pool& pool = *service.pool;
  const uint64_t fallback_answers = view.answers->of_fallback(service);
  out.object([&] {
    out.key("name").text(service.name);
    out.key("pool").text_or_null(service.pool_name);
    write_policy(out, pool);
    if (!pool.is_shared && service.source == view.api_source) write_weights(out, view, pool);
    out.key("ttl_s").integer(service.ttl.count());
    out.key("all_down").boolean(view.table->routes[service.id]->is_all_down());
    out.key("answers").integer(view.answers->of(service) + fallback_answers);
    out.key("fallback_answers").integer(fallback_answers);
    out.key("endpoints").array([&] {
      if (!pool.is_shared) write_each_endpoint(out, view, service.name, pool);
    });
    out.key("drained_endpoints").array([&] {
      if (!own_drains.contains(service.id)) return;
      for (const auto& [position, survey] : own_drains.at(service.id)) {
        write_endpoint(out, view, service.name, pool, position, survey);
      }
    });
  });
}

void write_each_shared_pool(JsonWriter& out, const ServerView& view) {
  std::vector<size_t> users(view.model->pools.id_limit());
  for (const model::Service& service : view.model->services) ++users[service.pool->id];
  for (const model::Pool& pool : view.model->pools) {
    if (!pool.is_shared) continue;
    out.object([&] {
      out.key("name").text(pool.name);
      write_policy(out, pool);
      if (pool.source == view.api_source) write_weights(out, view, pool);
      out.key("services").integer(users[pool.id]);
      out.key("all_down")
          .boolean(users[pool.id] > 0 && view.table->pool_routes[pool.id]->is_all_down());
      out.key("endpoints").array([&] { write_each_endpoint(out, view, "", pool); });
    });
  }
}

json feed_json(const probes::FeedSettings& feed, const steering::RegionLoad& load, Time now) {
  return {{"source", feed.url.empty() ? "pushed" : "polled"},
          {"age_s", null_unless(load.report.has_value(), to_seconds(now - load.heard_at))},
          {"stale", load.stale},
          {"fault", null_if_empty(load.fault)}};
}

json restraint_json(steering::Restraint restraint) {
  if (restraint == steering::Restraint::kNone) return nullptr;
  return {{"reason", to_string(restraint)}, {"advice", steering::advice_on(restraint)}};
}

json region_json(const ServerView& view, geo::RegionId id, const RegionSurvey& survey,
                 uint64_t answers) {
  const model::Region& region = view.model->regions[id];
  const steering::RegionLoad& load = view.loads[id];
  const double ceiling = load.ceiling.at(view.now);
  const bool ejects = region.load && region.load->ejection;
  const json location{region.location.latitude, region.location.longitude};
  return {{"name", region.name},
          {"location", null_unless(region.has_location, location)},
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

void write_recent(JsonWriter& out, const ServerView& view) {
  json times = json::array();
  json windows = json::array();
  for (const auto& step : view.trends.steps()) {
    times.push_back(time_json(step->at));
    windows.push_back(to_seconds(step->share_window));
  }
  out.object([&] {
    out.key("step_s").number(to_seconds(Trends::kStep));
    out.key("at").tree(times);
    out.key("share_window_s").tree(windows);
    out.key("regions").array([&] {
      for (const model::Region& region : model::declared_regions(view.model->regions))
        out.tree(region_trend_json(view.trends, region.name));
    });
  });
}

uint64_t queries_answered(const net::TrafficCounts& traffic) {
  uint64_t total = 0;
  for (const auto& by_rcode : traffic.queries) {
    total = std::accumulate(by_rcode.begin(), by_rcode.end(), total);
  }
  return total;
}

void write_proxy_protocol(JsonWriter& out, const ServerView& view) {
  if (view.proxy_listeners.empty()) return out.null();
  out.object([&] {
    out.key("listen").array([&] {
      for (const SocketAddress& address : view.proxy_listeners) out.text(address.to_string());
    });
    out.key("untrusted").integer(view.traffic.drops(net::Drop::kProxyUntrusted));
    out.key("bad_headers").integer(view.traffic.drops(net::Drop::kProxyHeader));
  });
}

}  // namespace

PackedText write_status(const ServerView& view) {
  const Survey survey(view);
  const OwnDrains own_drains = survey_own_drains(view);
  const std::vector<uint64_t> answers = view.answers->by_region();
  JsonWriter out;
  out.object([&] {
    out.key("version").text(version());
    out.key("now").time(view.now);
    out.key("started_at").time(view.started_at);
    out.key("ready").boolean(view.ready);
    out.key("generation").integer(view.reloads.generation);
    out.key("last_reload").tree(view.reloads.last ? reload_json(*view.reloads.last) : json());
    out.key("files").tree(files_json(view.files));
    out.key("restart_required").tree(view.restart_required);
    out.key("store").tree({{"ok", view.store.ok()},
                           {"error", view.store ? json() : json(view.store.error().message)}});
    out.key("objects").tree({{"revision", view.revision},
                             {"held_back", view.held_back},
                             {"held_back_count", view.held_back_count}});
    out.key("queries").integer(queries_answered(view.traffic));
    out.key("probe_lag_s").number(to_seconds(view.probe_lag));
    out.key("all_overloaded").boolean(survey.all_overloaded());
    out.key("regions").array([&] {
      for (geo::RegionId id = 0; id < static_cast<geo::RegionId>(survey.regions.size()); ++id) {
        out.tree(region_json(view, id, survey.regions[id], answers[id]));
      }
    });
    out.key("pools").array([&] { write_each_shared_pool(out, view); });
    out.key("services").array([&] {
      for (const model::Service& service : view.model->services)
        write_service(out, view, service, own_drains);
    });
    write_orders(out, view);
    write_aliases(out.key("aliases"), view);
    write_secondary_zones(out.key("secondary_zones"), view);
    write_clusters(out.key("kubernetes"), view);
    write_latency(out.key("latency"), view);
    write_receivers(out.key("notify"), view);
    write_transfers_out(out.key("transfers_out"), view);
    write_proxy_protocol(out.key("proxy_protocol"), view);
    write_updates(out.key("updates"), view);
    write_fleet(out.key("fleet"), view);
    write_recent(out.key("recent"), view);
  });
  return std::move(out).finish();
}

}  // namespace gslb::admin
