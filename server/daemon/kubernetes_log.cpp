#include "server/daemon/kubernetes_log.h"

#include "base/log.h"
#include "base/some_of.h"
#include "server/sources/kubernetes/discovery.h"

namespace gslb::daemon {
namespace {

using kubernetes::ClusterView;

bool is_watched(const ClusterView& cluster) {
  const auto is_listed = [](const kubernetes::KindView& kind) {
    return !kind.is_stale() && (kind.link.lists > 0 || kind.link.is_absent);
  };
  return !cluster.kinds.empty() && std::ranges::all_of(cluster.kinds, is_listed);
}

void log_new_problems(const ClusterView& was, const ClusterView& is) {
  constexpr size_t kMostLines = 20;
  if (was.problems == is.problems) return;
  size_t count = 0;
  for (const kubernetes::Problem& problem : *is.problems) {
    if (was.problems && std::ranges::binary_search(*was.problems, problem)) continue;
    if (++count > kMostLines) continue;
    // Every new object waits a while for its address.
    log_line(
        problem.reason == kubernetes::Reason::kNoAddress ? LogLevel::kInfo : LogLevel::kWarning,
        describe(is.name, problem));
  }
  if (count > kMostLines) {
    log_warning("cluster {} has {}; see the status", is.name,
                counted(count - kMostLines, "more new problem"));
  }
}

void log_cluster(const ClusterView& was, const ClusterView& is) {
  if (is.stale_since && !was.stale_since) {
    log_warning("cluster {} is stale, and its last lists stay in force: {}", is.name, is.error());
  } else if (is_watched(is) && !is_watched(was)) {
    log_info("cluster {} is being watched, and has {}", is.name, counted(is.endpoints, "endpoint"));
  }
  if (is.retained_count > was.retained_count) {
    log_error("cluster {} no longer gives {}, retained while probes pass: {}", is.name,
              counted(is.retained_count, "endpoint"), some_of(is.retained));
  } else if (is.retained_count == 0 && was.retained_count > 0) {
    log_info("no endpoint of cluster {} is retained any more", is.name);
  }
  log_new_problems(was, is);
}

}  // namespace

void log_changes(const kubernetes::View& before, const kubernetes::View& after) {
  const ClusterView nothing;
  for (const ClusterView& is : after) {
    const auto was = std::ranges::find(before, is.name, &ClusterView::name);
    log_cluster(was != before.end() ? *was : nothing, is);
  }
}

}  // namespace gslb::daemon
