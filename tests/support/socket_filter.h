#pragma once

#include <sys/socket.h>

#include <cerrno>

namespace gslb::test {

// The kernel gives out a classic filter, and refuses to give out an eBPF one.
inline bool has_bpf_filter(int socket) {
  socklen_t size = 0;
  return getsockopt(socket, SOL_SOCKET, SO_GET_FILTER, nullptr, &size) != 0 && errno == EACCES;
}

}  // namespace gslb::test
