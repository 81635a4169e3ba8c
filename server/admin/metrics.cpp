#include "server/admin/metrics.h"

#include <uv.h>

#include <algorithm>
#include <ctime>

#include "base/clock.h"
#include "base/program.h"
#include "server/admin/alias_forms.h"
#include "server/admin/fleet_forms.h"
#include "server/admin/kubernetes_forms.h"
#include "server/admin/latency_forms.h"
#include "server/admin/metrics_writer.h"
#include "server/admin/notify_forms.h"
#include "server/admin/order_forms.h"
#include "server/admin/primary_forms.h"
#include "server/admin/secondary_forms.h"
#include "server/admin/survey.h"
#include "server/admin/update_forms.h"

namespace gslb::admin {
namespace {

void write_process(MetricsWriter& out, const ServerView& view) {
  size_t resident = 0;
  uv_resident_set_memory(&resident);
  out.gauge("process_resident_memory_bytes", "Memory in use.").add(resident);
  out.counter("process_cpu_seconds_total", "User and system CPU time.")
      .add(static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  out.gauge("process_start_time_seconds", "When it started, since the Unix epoch.")
      .add(to_seconds(to_wall(view.started_at).time_since_epoch()));
  out.gauge("gslbd_build_info", "The release.").add({{"version", version()}}, 1);
  out.gauge("gslbd_ready", "Whether queries are being answered.").add(view.ready);
}

void write_operations(MetricsWriter& out, const ServerView& view) {
  const ReloadRecord& reloads = view.reloads;
  auto& reloaded = out.counter("gslbd_reloads_total", "Reloads of the configuration.");
  reloaded.add({{"result", "applied"}}, reloads.generation - 1);
  reloaded.add({{"result", "rejected"}}, reloads.rejected);
  out.gauge("gslbd_last_reload_successful", "Whether the latest load was applied.")
      .add(!reloads.last || reloads.last->applied);
  out.counter("gslbd_reloads_forced_total", "Reloads applied despite a guard's objection.")
      .add(reloads.forced);
  out.gauge("gslbd_files_differing", "Files on disk that are not as they are served.")
      .add(view.files.differing_count);
  out.gauge("gslbd_files_held_back", "Included files whose latest change is not served.")
      .add(view.files.held_back_count);
  out.gauge("gslbd_last_good_in_use",
            "Whether it serves the last good configuration, not the files.")
      .add(!view.files.why_last_good.empty());
  out.gauge("gslbd_last_good_outdated", "Whether the last good configuration could not be stored.")
      .add(!view.files.copy.ok());
  out.gauge("gslbd_restart_required", "Whether a changed setting waits for a restart.")
      .add(!view.restart_required.empty());
  out.gauge("gslbd_revision", "The latest revision that is served.").add(view.revision);
  out.gauge("gslbd_objects_held_back", "Objects of the API that do not fit this node's files.")
      .add(view.held_back_count);
  out.gauge("gslbd_store_healthy", "Whether the state store opened and took its latest write.")
      .add(view.store.ok());
  auto& refused = out.counter("gslbd_admin_requests_refused_total", "API requests turned away.");
  refused.add({{"reason", "unauthorized"}}, view.refusals.unauthorized);
  refused.add({{"reason", "busy"}}, view.refusals.busy);
}

void write_traffic(MetricsWriter& out, const net::TrafficCounts& traffic) {
  auto& queries = out.counter("gslbd_queries_total", "Queries answered.");
  for (size_t carrier = 0; carrier < net::kCarrierNames.size(); ++carrier) {
    for (const net::RcodeName& rcode : net::kRcodeNames) {
      queries.add({{"transport", net::kCarrierNames[carrier]}, {"rcode", rcode.name}},
                  traffic.replies(static_cast<net::Carrier>(carrier), rcode.rcode));
    }
  }
  auto& dropped = out.counter("gslbd_queries_dropped_total", "Queries that got no reply.");
  for (size_t reason = 0; reason < net::kDropNames.size(); ++reason) {
    dropped.add({{"reason", net::kDropNames[reason]}}, traffic.dropped[reason]);
  }
  auto& truncated = out.counter("gslbd_replies_truncated_total", "UDP replies with TC set.");
  truncated.add({{"reason", "too_large"}}, traffic.truncated);
  truncated.add({{"reason", "rate_limited"}}, traffic.slipped);
  out.gauge("gslbd_tcp_connections_open", "DNS connections that are open.")
      .add(traffic.tcp_accepted - traffic.tcp_closed);
  out.counter("gslbd_tcp_connections_accepted_total", "DNS connections accepted.")
      .add(traffic.tcp_accepted);
  out.counter("gslbd_tcp_connections_evicted_total", "DNS connections closed to make room.")
      .add(traffic.tcp_evicted);
}

void write_signing(MetricsWriter& out, const ServerView& view) {
  auto& expiry = out.gauge("gslbd_dnssec_earliest_expiry_timestamp_seconds",
                           "When the signatures that were made ahead expire.");
  auto& made =
      out.counter("gslbd_dnssec_signed_on_demand_total", "RRsets signed while a query waited.");
  auto& refused = out.counter("gslbd_dnssec_over_budget_total",
                              "Queries turned away for want of time to sign.");
  if (view.signatures_expire == kNever) return;
  expiry.add(to_seconds(view.signatures_expire.time_since_epoch()));
  for (size_t need = 0; need < query::kSigningNeedNames.size(); ++need) {
    made.add({{"kind", query::kSigningNeedNames[need]}}, view.traffic.signed_on_demand[need]);
    refused.add({{"kind", query::kSigningNeedNames[need]}}, view.traffic.signing_refused[need]);
  }
}

void write_services(MetricsWriter& out, const ServerView& view) {
  auto& all_down =
      out.gauge("gslbd_service_all_down", "Whether some clients have no healthy endpoint.");
  auto& fallback =
      out.counter("gslbd_fallback_answers_total", "Answers from all_down's addresses.");
  auto& pooled =
      out.counter("gslbd_service_pool_answers_total", "Answers from a shared pool's endpoints.");
  for (const model::Service& service : view.model->services) {
    all_down.add({{"service", service.name}}, view.table->routes[service.id]->is_all_down());
    if (service.pool->all_down == model::AllDown::kFallback) {
      fallback.add({{"service", service.name}}, view.answers->of_fallback(service));
    }
    if (service.pool->is_shared) {
      pooled.add({{"service", service.name}, {"pool", service.pool_name}},
                 view.answers->of(service));
    }
  }
}

void write_shared_pools(MetricsWriter& out, const ServerView& view) {
  auto& all_down =
      out.gauge("gslbd_pool_all_down", "Whether some clients have no healthy endpoint.");
  for (const model::Pool& pool : view.model->pools) {
    if (!pool.is_shared || !view.health.of(pool).members) continue;
    all_down.add({{"pool", pool.name}}, view.table->pool_routes[pool.id]->is_all_down());
  }
  auto& drained = out.gauge("gslbd_service_endpoint_drained_ratio",
                            "The share that drains take, where a service's own add to its pool's.");
  for (const auto& [id, endpoints] : survey_own_drains(view)) {
    const model::Service& service = view.model->services[id];
    for (const auto& [position, state] : endpoints) {
      const model::Endpoint& endpoint = service.pool->endpoints[position];
      drained.add({{"service", service.name},
                   {"pool", service.pool_name},
                   {"region", view.model->regions[endpoint.region].name},
                   {"endpoint", endpoint.name}},
                  state.drained_share);
    }
  }
}

std::pair<std::string_view, std::string_view> owner_label(const model::Pool& pool) {
  return {pool.is_shared ? "pool" : "service", pool.name};
}

void write_endpoints(MetricsWriter& out, const ServerView& view) {
  auto& answers = out.counter("gslbd_answers_total", "Steered answers.");
  auto& up = out.gauge("gslbd_endpoint_up", "Whether it is healthy, drained or not.");
  auto& drained = out.gauge("gslbd_endpoint_drained_ratio", "The share that drains take from it.");
  for (const model::Pool& pool : view.model->pools) {
    model::EndpointId position = 0;
    for (const EndpointSurvey& state : survey_endpoints(view, pool)) {
      const model::Endpoint& endpoint = pool.endpoints[position];
      const MetricsWriter::Labels labels{owner_label(pool),
                                         {"region", view.model->regions[endpoint.region].name},
                                         {"endpoint", endpoint.name}};
      answers.add(labels, view.answers->of(pool, position++));
      up.add(labels, state.healthy());
      drained.add(labels, state.drained_share);
    }
  }
}

int breaker_code(probes::BreakerState state) {
  constexpr std::array kByState{-1, 0, 2, 1};
  return kByState[static_cast<size_t>(state)];
}

void write_probes(MetricsWriter& out, const ServerView& view) {
  out.gauge("gslbd_probe_lag_seconds", "How far probing is behind its schedule.")
      .add(to_seconds(view.probe_lag));
  auto& breaker = out.gauge("gslbd_breaker_state", "0 closed, 1 half-open, 2 open, -1 unprobed.");
  auto& latency = out.gauge("gslbd_probe_latency_seconds", "How long the latest probe took.");
  auto& age = out.gauge("gslbd_probe_age_seconds", "Since a probe last passed or failed.");
  for (const model::Pool& pool : view.model->pools) {
    for (const steering::Member& member : view.health.members(pool)) {
      const model::Endpoint& endpoint = pool.endpoints[member.endpoint];
      const steering::Target& check = view.health.target(member);
      const std::optional<IpAddress> probed = member.address(pool);
      const std::string address = probed ? probed->to_string() : "";
      const std::string probe = probe_label(pool, member);
      const auto all = std::to_array<MetricsWriter::Label>(
          {owner_label(pool),
           {"region", view.model->regions[endpoint.region].name},
           {"endpoint", endpoint.name},
           {"address", address},
           {"probe", probe}});
      const auto labels = std::span(all).first(all.size() - (probe.empty() ? 1 : 0));
      breaker.add_labelled(labels, breaker_code(check.status.breaker.state));
      if (!check.status.last_result) continue;
      latency.add_labelled(labels, to_seconds(check.status.latency));
      age.add_labelled(labels, to_seconds(view.now - *check.status.last_result));
    }
  }
}

void write_regions(MetricsWriter& out, const ServerView& view, const Survey& survey) {
  auto& endpoints = out.gauge("gslbd_region_endpoints", "Endpoints in the region.");
  auto& healthy = out.gauge("gslbd_region_endpoints_up", "Those that are healthy.");
  auto& serving = out.gauge("gslbd_region_endpoints_serving", "Those healthy and not drained.");
  auto& drains = out.gauge("gslbd_region_drains", "Drains in force or scheduled.");
  auto& drain_age = out.gauge("gslbd_region_drain_age_seconds",
                              "How long its oldest drain with no end has been in force.");
  for (size_t id = 0; id < survey.regions.size(); ++id) {
    const std::string& name = view.model->regions[id].name;
    const MetricsWriter::Labels labels{{"region", name}};
    endpoints.add(labels, survey.regions[id].endpoints);
    healthy.add(labels, survey.regions[id].healthy);
    serving.add(labels, survey.regions[id].serving);
    drains.add(labels, std::ranges::count(view.drains, name, &steering::Drain::region));
    Time oldest = view.now;
    for (const steering::Drain& drain : view.drains) {
      if (drain.region == name && !drain.ends_at) oldest = std::min(oldest, drain.starts_at);
    }
    drain_age.add(labels, to_seconds(view.now - oldest));
  }
}

void write_loads(MetricsWriter& out, const ServerView& view, const Survey& survey) {
  auto& admit = out.gauge("gslbd_region_admit_ratio", "The share of its clients that it takes.");
  auto& utilization = out.gauge("gslbd_region_utilization_ratio", "By its latest load report.");
  auto& target = out.gauge("gslbd_region_target_ratio", "The utilization that it is held to.");
  auto& ejected = out.gauge("gslbd_region_ejected", "Whether it is out for failing requests.");
  auto& restraint =
      out.gauge("gslbd_region_restraint", "Whether load steering holds back, and why.");
  auto& age = out.gauge("gslbd_feed_age_seconds", "Since the latest report, or the wait for one.");
  auto& stale = out.gauge("gslbd_feed_stale", "Whether three reports in a row are missing.");
  for (geo::RegionId id = 0; id < static_cast<geo::RegionId>(survey.regions.size()); ++id) {
    const model::Region& region = view.model->regions[id];
    const steering::RegionLoad& load = view.loads[id];
    const MetricsWriter::Labels labels{{"region", region.name}};
    admit.add(labels, load.admission.admit);
    if (!region.load) continue;
    if (load.report) utilization.add(labels, load.report->utilization);
    target.add(labels, view.target(id));
    ejected.add(labels, load.outlier.ejected);
    for (const steering::Restraint reason : steering::kRestraints) {
      restraint.add({{"region", region.name}, {"reason", to_string(reason)}},
                    load.restraint == reason);
    }
    age.add(labels, to_seconds(view.now - load.heard_at));
    stale.add(labels, load.stale);
  }
}

void write_errors(MetricsWriter& out, const ServerView& view, const Survey& survey) {
  auto& ratio = out.gauge("gslbd_region_error_ratio", "The share of its requests that fail.");
  auto& threshold = out.gauge("gslbd_region_error_threshold_ratio", "The share that ejects it.");
  for (size_t id = 0; id < survey.regions.size(); ++id) {
    const model::Region& region = view.model->regions[id];
    if (!region.load || !region.load->ejection) continue;
    const MetricsWriter::Labels labels{{"region", region.name}};
    threshold.add(labels, region.load->ejection->threshold);
    if (const auto errors = survey.regions[id].error_ratio) ratio.add(labels, *errors);
  }
}

}  // namespace

PackedText write_metrics(const ServerView& view) {
  const Survey survey(view);
  MetricsWriter out;
  write_process(out, view);
  write_operations(out, view);
  write_traffic(out, view.traffic);
  write_signing(out, view);
  write_services(out, view);
  write_shared_pools(out, view);
  write_endpoints(out, view);
  write_probes(out, view);
  write_aliases(out, view);
  write_latency(out, view);
  write_transfers_out(out, view);
  write_secondary_zones(out, view);
  write_clusters(out, view);
  write_regions(out, view, survey);
  write_loads(out, view, survey);
  write_errors(out, view, survey);
  write_orders(out, view);
  write_receivers(out, view);
  write_updates(out, view);
  write_fleet(out, view);
  return std::move(out).finish();
}

}  // namespace gslb::admin
