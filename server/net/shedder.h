#pragma once

#include <cstdint>
#include <optional>

#include "base/time.h"
#include "server/net/traffic.h"

namespace gslb::net {

// The state of a receive queue, just after a batch was taken from it.
struct Backlog {
  double fill = 0;  // The share of its room in use.
  Duration age{};   // How long the batch had waited, where that is known.
};

// From the first to be shed to the last.
enum class Worth : uint8_t {
  kJunk,      // Malformed, for a foreign zone, or for a name that does not exist.
  kUnproven,  // A real name, from a source that may be forged.
  kProven,    // A real name, with a valid cookie.
};

// How much more of each kind a queue may be given, as shares of its capacity.
struct Room {
  double junk = 0;
  double unproven = 0;
};

// Chooses what to leave unanswered when one receive queue is about to overflow. Sending is most
// of a query's cost, so skipping the least valuable replies drains the queue several times
// faster, and the kernel, which drops blindly, need drop nothing. Where there is a Gate, it is
// told the room() and drops the excess at no cost to the worker.
class Shedder {
 public:
  // In each batch. Updates, NOTIFY and signed requests are few, but anybody can forge their look.
  static constexpr uint32_t kSpareErrands = 4;

  // Call before each batch. `now` is from a clock that never steps.
  void observe(Backlog backlog, Time now) noexcept;

  // Whether the batch is so old that its senders have stopped waiting.
  [[nodiscard]] bool stale() const noexcept { return stale_; }
  // While this is false, nothing needs to be judged.
  [[nodiscard]] bool overloaded() const noexcept { return now_ < overloaded_until_; }
  // Why a query of this batch is to be dropped, if it is.
  std::optional<Drop> judge(Worth worth) noexcept;
  // Whether a signed request or an errand is to be kept, although it was judged to be dropped.
  bool spare_errand() noexcept;

  void rely_on_gate() noexcept { has_gate_ = true; }
  // Call at intervals, with whether the gate has dropped anything since the last.
  void observe_gate(bool has_dropped) noexcept;
  // It applies only while overloaded().
  [[nodiscard]] Room room() const noexcept;

 private:
  Time now_{};
  double fill_ = 0;
  bool stale_ = false;
  bool has_gate_ = false;
  bool gate_was_dropping_ = false;
  uint32_t spare_errands_ = 0;
  Time behind_since_ = kNever;
  Time overloaded_until_{};
  Time real_seen_{};
  Time proven_seen_{};
};

}  // namespace gslb::net
