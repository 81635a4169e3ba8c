#pragma once

#include <cstddef>

#include "base/loop.h"

namespace gslb::net {

// Serves a socket that `poll` has found readable, until it is empty or has had `most` queries. Then
// the worker's other sockets get their turn, however hard this one is flooded. `serve_batch`
// returns how many queries it found.
//
// While epoll watches a socket, the kernel takes two locks to tell it of each packet that arrives
// and of each that has been sent. So a busy socket is left unwatched for the length of its turn.
template <typename ServeBatch>
void take_turn(Poll& poll, size_t most, ServeBatch serve_batch) {
  // Enough to repay the system calls of unwatching.
  constexpr size_t kBusyBatch = 16;
  size_t found = serve_batch();
  if (found < kBusyBatch) return;
  poll.watch(0);
  for (size_t served = found; found > 0 && served < most; served += found) found = serve_batch();
  poll.watch(UV_READABLE);
}

}  // namespace gslb::net
