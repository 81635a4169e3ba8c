#include "server/admin/kubernetes_forms.h"

#include <set>
#include <tuple>

namespace gslb::admin {
namespace {

using kubernetes::ClusterView;
using kubernetes::KindView;

// Of each cluster.
constexpr size_t kMostProblemsInStatus = 1000;
constexpr size_t kMostProblemsInMetrics = 100;

std::span<const kubernetes::Problem> first_problems(const ClusterView& cluster, size_t most) {
  return std::span(*cluster.problems).first(std::min(cluster.problems->size(), most));
}

std::string_view kind_state(const KindView& kind) {
  if (kind.is_stale()) return "stale";
  if (kind.link.is_absent) return "absent";
  return kind.link.is_current ? "watching" : "listing";
}

void write_kind(JsonWriter& out, const KindView& kind) {
  out.key("kind").text(kubernetes::kNames[kind.kind].resource);
  out.key("state").text(kind_state(kind));
  out.key("objects").integer(kind.objects);
  out.key("error").text_or_null(kind.link.error);
}

void write_problem(JsonWriter& out, const kubernetes::Problem& problem) {
  out.key("object").text(problem.object);
  out.key("name").text_or_null(problem.name);
  out.key("skipped").boolean(problem.is_skipped);
  out.key("reason").text(to_string(problem.reason));
  out.key("message").text(problem.message);
}

void write_cluster(JsonWriter& out, const ClusterView& cluster) {
  out.key("name").text(cluster.name);
  out.key("region").text(cluster.region);
  out.key("stale").boolean(cluster.stale_since.has_value());
  out.key("stale_since").time(cluster.stale_since);
  out.key("error").text_or_null(cluster.error());
  out.key("endpoints").integer(cluster.endpoints);
  out.key("kinds").array([&] {
    for (const KindView& kind : cluster.kinds) out.object([&] { write_kind(out, kind); });
  });
  out.key("retained_count").integer(cluster.retained_count);
  out.key("retained").array([&] {
    for (const std::string& name : cluster.retained) out.text(name);
  });
  out.key("retained_until").time(cluster.retained_until);
  out.key("problem_count").integer(cluster.problems->size());
  out.key("problems").array([&] {
    for (const kubernetes::Problem& problem : first_problems(cluster, kMostProblemsInStatus)) {
      out.object([&] { write_problem(out, problem); });
    }
  });
}

void write_problem_metrics(MetricsWriter& out, const ServerView& view) {
  auto& counts = out.gauge("gslbd_kubernetes_problems",
                           "Names for which an object is skipped, or not served as it asks.");
  auto& each = out.gauge("gslbd_kubernetes_problem_info", "The first 100 of those in a cluster.");
  for (const ClusterView& cluster : view.clusters) {
    const MetricsWriter::Label label("cluster", cluster.name);
    for (const kubernetes::Reason reason : kubernetes::kReasons) {
      counts.add({label, {"reason", to_string(reason)}},
                 std::ranges::count(*cluster.problems, reason, &kubernetes::Problem::reason));
    }
    std::set<std::tuple<std::string_view, std::string_view, std::string_view>> series;
    for (const kubernetes::Problem& problem : first_problems(cluster, kMostProblemsInMetrics)) {
      series.emplace(problem.object, problem.name, to_string(problem.reason));
    }
    for (const auto& [object, name, reason] : series) {
      each.add({label, {"object", object}, {"name", name}, {"reason", reason}}, 1);
    }
  }
}

}  // namespace

void write_clusters(JsonWriter& out, const ServerView& view) {
  out.array([&] {
    for (const ClusterView& cluster : view.clusters)
      out.object([&] { write_cluster(out, cluster); });
  });
}

void write_clusters(MetricsWriter& out, const ServerView& view) {
  auto& stale =
      out.gauge("gslbd_kubernetes_stale", "Whether a cluster cannot be listed or watched.");
  auto& endpoints = out.gauge("gslbd_kubernetes_endpoints", "The endpoints that it supplies.");
  auto& retained =
      out.gauge("gslbd_kubernetes_retained_endpoints", "Those that it no longer gives.");
  auto& objects = out.gauge("gslbd_kubernetes_objects", "The objects in its list of a kind.");
  auto& lists = out.counter("gslbd_kubernetes_lists_total", "Its complete lists of a kind.");
  auto& events =
      out.counter("gslbd_kubernetes_events_total", "The changes that a watch has brought.");
  auto& failures = out.counter("gslbd_kubernetes_failures_total", "Lists and watches that failed.");
  for (const ClusterView& cluster : view.clusters) {
    const MetricsWriter::Label label("cluster", cluster.name);
    stale.add({label}, cluster.stale_since.has_value());
    endpoints.add({label}, cluster.endpoints);
    retained.add({label}, cluster.retained_count);
    for (const KindView& kind : cluster.kinds) {
      const MetricsWriter::Label of_kind("kind", kubernetes::kNames[kind.kind].resource);
      objects.add({label, of_kind}, kind.objects);
      lists.add({label, of_kind}, kind.link.lists);
      events.add({label, of_kind}, kind.events);
      failures.add({label, of_kind}, kind.link.failures);
    }
  }
  write_problem_metrics(out, view);
}

}  // namespace gslb::admin
