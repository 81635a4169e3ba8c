#pragma once

#include <functional>
#include <memory>

#include "base/loop.h"
#include "probes/client/prober.h"
#include "server/steering/engine.h"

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
  void change_model(std::shared_ptr<const model::Model> model);

  [[nodiscard]] const steering::Engine& engine() const { return engine_; }
  [[nodiscard]] bool in_first_round() const { return in_first_round_; }

 private:
  void gather(const std::vector<probes::ProbeResult>& results);
  void send_results();
  void end_first_round();
  void poll_feeds();

  Callbacks callbacks_;
  steering::Engine engine_;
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
