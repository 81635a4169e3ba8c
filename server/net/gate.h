#pragma once

#include <cstdint>
#include <functional>
#include <mutex>

#include "base/loop.h"
#include "server/net/answerer.h"
#include "server/net/bpf/shared.h"
#include "server/net/shedder.h"

namespace gslb::net {

// Where a FloodFilter stands before one receive queue. Workers that share a socket share its gate.
class Gate : Pinned {
 public:
  // `program` is put on `socket` only while queries are shed; it is -1 for XDP, whose program
  // stays. `on_flood` is called now and then for as long as they are, by any worker.
  Gate(bpf::GateState& state, int socket, int program, Task on_flood);

  // It sheds from the first engage() to the last disengage().
  void engage();
  void disengage();
  // Allows these further amounts into the queue, in place of what was allowed before.
  void allow(uint64_t junk, uint64_t unproven, Time wall_time) noexcept;
  // Call now and then while it is engaged.
  void maintain();

  [[nodiscard]] int socket() const { return socket_; }
  [[nodiscard]] uint64_t dropped(bpf::Verdict verdict) const;
  [[nodiscard]] uint64_t dropped() const;

 private:
  void attach() const;

  bpf::GateState& state_;
  int socket_;
  int program_;
  Task on_flood_;
  std::mutex mutex_;
  int engagements_ = 0;
  uint64_t last_activity_ = 0;
};

// Has a gate do what one worker's Shedder decides.
class Gatekeeper : Pinned {
 public:
  // `capacity` is that of the queue, in the gate's amounts. `fill` gives the share that is in use.
  Gatekeeper(Loop& loop, Gate& gate, Shedder& shedder, Answerer& answerer, uint64_t capacity,
             std::function<double()> fill);
  ~Gatekeeper();

  // Call whenever the shedder has observed a backlog.
  void follow() {
    if (engaged_ || shedder_.overloaded()) [[unlikely]]
      adjust();
  }

 private:
  void adjust();
  void review();

  Gate& gate_;
  Shedder& shedder_;
  Answerer& answerer_;
  double capacity_;
  std::function<double()> fill_;
  bool engaged_ = false;
  uint64_t drops_seen_ = 0;
  Timer timer_;
};

// Takes off whatever filter `socket` has, such as one that an earlier process left.
void remove_socket_filter(int socket);

}  // namespace gslb::net
