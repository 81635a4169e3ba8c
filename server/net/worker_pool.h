#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "base/loop.h"
#include "base/result.h"
#include "server/net/answer_counts.h"
#include "server/net/client_sample.h"
#include "server/net/errand.h"
#include "server/net/settings.h"
#include "server/net/sockets.h"
#include "server/net/traffic.h"
#include "server/query/catalog.h"

namespace gslb::net {

// The threads that answer queries, serving from construction to destruction. It belongs to the
// thread of the `control` loop, and while it exists that loop's run() ends only by stop().
class WorkerPool {
 public:
  // `control` and `sockets` must outlive it, and `sockets` every errand too. `defences` are up
  // before the first query, which may have been waiting, is read.
  WorkerPool(Loop& control, const Sockets& sockets, unsigned workers,
             const std::shared_ptr<const query::Snapshot>& first, ErrandHandler on_errand = {},
             const std::optional<Defences>& defences = {});
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  // Answers what has been read, allowing TCP clients up to a second to finish. Queries still in
  // `sockets` stay there for whoever else holds them.
  ~WorkerPool();

  // Spares the next publish() the making of counters: these are answers()->under() its model.
  void count_in(std::shared_ptr<const AnswerCounts> next);

  // Every query that arrives after this returns is answered from `snapshot`. The one it replaces is
  // released on libuv's thread pool, once the last worker has let go of it.
  void publish(std::shared_ptr<const query::Snapshot> snapshot);

  // From now on, UDP that arrives on the interface bypasses the sockets. It may succeed only once.
  // It waits up to two seconds for a process that has just ended to give up the interface.
  Status start_xdp(const XdpSettings& settings);

  // The defaults apply until then. An unchanged rate limit keeps its buckets. The first call
  // with `shed_load` loads the sockets' flood filter, or logs why it cannot.
  void defend(const Defences& defences);

  // Passes one steering decision in `one_in` to `sink`, on the control loop; 0 turns that off.
  // Samples that come faster than about 10,000 a second from one worker are lost.
  void sample_decisions(uint32_t one_in, SampleSink sink);

  // Keeps a sample of the clients from now on. It begins anew when the list of regions changes.
  void sample_clients();
  // Null until then.
  [[nodiscard]] std::shared_ptr<const ClientSample> clients() const;

  [[nodiscard]] TrafficCounts traffic() const;
  // For the model last published.
  [[nodiscard]] const std::shared_ptr<const AnswerCounts>& answers() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gslb::net
