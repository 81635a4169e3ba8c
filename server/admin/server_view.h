#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "probes/health/pushed_checks.h"
#include "server/admin/reload_report.h"
#include "server/admin/trends.h"
#include "server/fleet/view.h"
#include "server/latency/view.h"
#include "server/net/answer_counts.h"
#include "server/net/traffic.h"
#include "server/notify/view.h"
#include "server/primary/view.h"
#include "server/sources/aliases/state.h"
#include "server/sources/kubernetes/view.h"
#include "server/sources/secondary/state.h"
#include "server/steering/state.h"

namespace gslb::admin {

struct RefusalCounts {
  uint64_t unauthorized = 0;
  uint64_t busy = 0;
};

// How the files on disk stand to those that are served. The lists have only the first few.
struct FilesView {
  std::vector<std::string> differing;
  size_t differing_count = 0;
  std::vector<std::string> held_back;  // A sentence for each.
  size_t held_back_count = 0;
  std::string why_last_good;  // Empty unless the last good configuration is served in their place.
  Status copy;                // Of the latest attempt to keep that.
};

// Of dynamic updates that were signed with a known key.
struct UpdateCounts {
  uint64_t applied = 0;
  uint64_t unchanged = 0;
  uint64_t unmet = 0;  // A prerequisite did not hold.
  uint64_t replayed = 0;
  uint64_t refused = 0;
  uint64_t failed = 0;
  std::string last_refusal;
};

// All that the status and the metrics show. It is a copy, so they are written off the control loop.
struct ServerView : steering::State {
  explicit ServerView(steering::State state) : steering::State(std::move(state)) {}

  // Of a region with a feed: as it has floated, or else as configured.
  [[nodiscard]] double target(geo::RegionId id) const;

  Time started_at;
  bool ready = false;
  net::TrafficCounts traffic;
  std::shared_ptr<const net::AnswerCounts> answers;  // Of the same model. They go on counting.
  Time signatures_expire = kNever;
  probes::PushedReports pushed_checks;
  Trends trends;
  ReloadRecord reloads;
  FilesView files;
  std::vector<std::string> restart_required;
  Status store;
  aliases::States aliases;
  secondary::States secondaries;
  kubernetes::View clusters;
  int64_t revision = 0;
  std::optional<std::string> api_source;  // The `source` of the objects that the API can change.
  std::vector<std::string> held_back;     // A sentence for each of the first few.
  size_t held_back_count = 0;
  std::vector<notify::ReceiverView> receivers;
  std::vector<primary::ZoneView> transfers_out;
  std::vector<SocketAddress> proxy_listeners;
  RefusalCounts refusals;
  bool has_tsig_keys = false;
  std::optional<UpdateCounts> updates;  // If any zone takes them.
  std::optional<latency::View> latency;
  std::optional<fleet::View> fleet;
};

std::vector<steering::Drain> unexpired(std::vector<steering::Drain> drains, Time now);

}  // namespace gslb::admin
