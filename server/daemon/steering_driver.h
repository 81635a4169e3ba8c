#pragma once

#include <functional>
#include <memory>

#include "base/loop.h"
#include "probes/client/prober.h"
#include "server/daemon/heaps.h"
#include "server/steering/staged_change.h"

namespace gslb::daemon {

// Runs the Engine on the real clock, with real probes and feeds.
class SteeringDriver : Pinned {
 public:
  struct Callbacks {
    // Every endpoint has been probed, or has had its time. Called once.
    Task on_first_round;
    Task on_new_table;
    std::function<void(const steering::Notice&)> on_notice;
    std::function<void(const steering::Actions&)> on_handled;
  };

  // The callbacks run on `loop`, and never before this has returned.
  SteeringDriver(Loop& loop, std::shared_ptr<const model::Model> model,
                 steering::EngineMemory memory, Callbacks callbacks);

  void send(steering::Event event);
  // Does on the thread pool what change_model() would take long over, and `besides`, and steers on
  // meanwhile. Unless it fails, for lack of memory, `done` must give change_model() that model.
  using Staged = std::function<void(const Status&)>;
  void stage(const std::shared_ptr<const model::Model>& model, Heap heap, Task besides,
             Staged done);
  void change_model(std::shared_ptr<const model::Model> model);

  [[nodiscard]] const steering::Engine& engine() const { return engine_; }
  [[nodiscard]] bool in_first_round() const { return in_first_round_; }

 private:
  void prepare_staged(int rounds_left, Heap heap, Task besides, Staged done);
  void discard_staged();
  void act_on(steering::Actions actions);
  void gather(const std::vector<probes::ProbeResult>& results);
  void send_results();
  void end_first_round();
  void poll_feeds();

  Loop& loop_;
  Callbacks callbacks_;
  steering::Engine engine_;
  std::shared_ptr<steering::StagedChange> staged_;
  Duration backlog_{};  // What the events took that `staged_` has yet to live through.
  Timer deadline_;
  std::vector<probes::ProbeResult> gathered_;
  Time results_sent_at_;
  Timer gathering_;
  Timer first_round_limit_;
  bool in_first_round_ = true;
  Inbox inbox_;
  probes::Prober prober_;  // Last, since its threads post to the inbox.
};

}  // namespace gslb::daemon
