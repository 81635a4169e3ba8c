#pragma once

#include <functional>
#include <optional>

#include "base/loop.h"
#include "server/daemon/handover_channel.h"
#include "server/daemon/resources.h"
#include "server/guards/first_load.h"

namespace gslb::daemon {

// A running gslbd that has saved its state and shared its resources, and is still answering.
struct Predecessor {
  // Blocks until it has. `settings` were read at `loaded_at`.
  static Result<Predecessor> approach(const config::Settings& settings, Time loaded_at);

  HandoverChannel channel;
  Inheritance inheritance;
  Time loaded_at;
};

// Whether a load that began at `loaded_at` might now give something else. It blocks.
bool is_outdated(const guards::FirstLoad& loaded, Time loaded_at);

// The new process's part in `gslbd --replace`, from the predecessor's offer to its end.
class Takeover : Pinned {
 public:
  struct Callbacks {
    // The state folder is ours. `outdated` if either process was asked to reload since we loaded.
    std::function<void(bool outdated)> on_in_charge;
    // After that: it has stopped answering, and has let go of any XDP interface.
    Task on_alone;
    // Instead of both: it carries on, and we must stop.
    std::function<void(Error)> on_refused;
  };

  Takeover(Loop& loop, Predecessor predecessor, Callbacks callbacks);

  // Call once this process answers on every socket.
  void announce_serving();
  // Until then, for a reload that has to wait.
  void note_reload() { outdated_ = true; }

 private:
  void read();
  void take_charge();
  void finish();

  std::optional<HandoverChannel> channel_;  // Until it closes.
  const Time loaded_at_;
  Callbacks callbacks_;
  std::optional<Poll> messages_;
  bool outdated_ = false;
  bool serving_ = false;
  bool in_charge_ = false;
};

}  // namespace gslb::daemon
