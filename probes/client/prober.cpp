#include "probes/client/prober.h"

#include <algorithm>
#include <thread>

#include "base/file.h"
#include "base/on_own_thread.h"
#include "probes/client/feed_poller.h"
#include "probes/client/probe.h"
#include "probes/client/probe_lane.h"

namespace gslb::probes {
namespace {

constexpr size_t kMaxConcurrency = 32768;
constexpr size_t kMinTlsLanes = 2;
constexpr size_t kMaxTlsLanes = 4;

}  // namespace

// A handshake costs the CPU of dozens of plain probes, so TLS has lanes of its own, and no number
// of probes can keep a feed waiting.
struct Prober::Threads {
  explicit Threads(const Callbacks& callbacks) : feeds("gslb-feeds", callbacks.on_load) {}

  OnOwnThread<FeedPoller> feeds;
  bool has_feeds = false;
  std::deque<OnOwnThread<ProbeLane>> lanes;  // The plain one, then those for TLS.
};

size_t Prober::claim_descriptors() {
  return std::min<size_t>(raise_descriptor_limit() / 2, kMaxConcurrency);
}

Prober::Prober(const Callbacks& callbacks, size_t concurrency)
    : threads_(std::make_unique<Threads>(callbacks)) {
  const size_t tls_lanes =
      std::clamp<size_t>(std::thread::hardware_concurrency() / 2, kMinTlsLanes, kMaxTlsLanes);
  const ProbeLane::Limits plain{.concurrency = std::max<size_t>(concurrency / 2, 1),
                                .starts_per_turn = 32,
                                .between_turns = 1ms};
  const ProbeLane::Limits tls{.concurrency = std::max<size_t>(plain.concurrency / tls_lanes, 1),
                              .starts_per_turn = 1,
                              .between_turns = 2ms};
  threads_->lanes.emplace_back("gslb-probes", plain, callbacks.on_results);
  for (size_t i = 0; i < tls_lanes; ++i) {
    threads_->lanes.emplace_back("gslb-probes-tls", tls, callbacks.on_results);
  }
}

Prober::~Prober() = default;

void Prober::submit(std::vector<ProbeOrder> orders) {
  const Time now = steady_now();
  auto& lanes = threads_->lanes;
  std::vector<std::vector<ProbeOrder>> shares(lanes.size());
  for (ProbeOrder& order : orders) {
    if (order.check->probe.request.type == ProbeType::kPush) continue;
    const size_t lane =
        uses_tls(order.check->probe.request) ? 1 + order.id % (lanes.size() - 1) : 0;
    shares[lane].push_back(std::move(order));
  }
  for (size_t i = 0; i < lanes.size(); ++i) {
    if (shares[i].empty()) continue;
    lanes[i].post(
        [share = std::move(shares[i]), now](ProbeLane& lane) { lane.submit(share, now); });
  }
}

void Prober::set_feeds(std::vector<RegionFeed> feeds) {
  std::erase_if(feeds, [](const RegionFeed& feed) { return feed.settings.url.empty(); });
  const bool had_feeds = std::exchange(threads_->has_feeds, !feeds.empty());
  if (feeds.empty() && !had_feeds) return;
  threads_->feeds.post([all = std::move(feeds)](FeedPoller& poller) { poller.set_feeds(all); });
}

}  // namespace gslb::probes
