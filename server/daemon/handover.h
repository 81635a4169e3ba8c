#pragma once

#include <functional>
#include <optional>

#include "base/loop.h"
#include "server/daemon/handover_channel.h"
#include "server/daemon/resources.h"

namespace gslb::daemon {

// The running process's part in `gslbd --replace`. It answers queries throughout.
class Handover : Pinned {
 public:
  using OnSaved = std::function<void(const Status&)>;
  struct Callbacks {
    // Save the state, and then write no more: the successor is about to read it.
    std::function<void(OnSaved)> on_begun;
    // The successor has failed, so the state is ours again.
    Task on_abandoned;
    // The successor is in charge. Stop answering, and let go of any XDP interface.
    Task on_replaced;
  };

  // `resources` must outlive it.
  Handover(Loop& loop, const Resources& resources, Callbacks callbacks);
  ~Handover();

  // From now on a successor may come. Without a usable `state_dir` none can.
  void listen();
  // A successor that read its configuration before now will read it again.
  void note_reload() { reloaded_at_ = steady_now(); }

  [[nodiscard]] bool is_replaced() const { return stage_ == Stage::kReplaced; }

 private:
  enum class Stage { kIdle, kConnected, kSaving, kOffered, kReplaced };

  void accept();
  void read();
  void begin(const HandoverMessage& request);
  [[nodiscard]] Status offer() const;
  void leave();
  void abandon(const Error& why);

  Loop& loop_;
  const Resources& resources_;
  Callbacks callbacks_;
  Time reloaded_at_;
  FileDescriptor listener_;
  std::optional<Poll> arrivals_;

  Stage stage_ = Stage::kIdle;
  int attempts_ = 0;
  std::optional<HandoverChannel> successor_;
  std::optional<Poll> messages_;
  Timer patience_;
};

}  // namespace gslb::daemon
