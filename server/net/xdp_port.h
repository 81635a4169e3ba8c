#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/file.h"
#include "base/loop.h"
#include "base/result.h"
#include "server/net/answerer.h"
#include "server/net/flood_filter.h"
#include "server/net/settings.h"

// The AF_XDP transport, as seen by code that is built with or without it.
namespace gslb::net {

// One receive queue of the interface.
class XdpQueue : Pinned {
 public:
  virtual ~XdpQueue() = default;

  // These two are the worker's. finish() answers what is waiting, and lets go of the loop.
  virtual void serve_on(Loop& loop, Answerer& answerer) = 0;
  virtual void finish() = 0;

  [[nodiscard]] virtual uint64_t overflows() const = 0;
};

struct XdpPort {
  std::shared_ptr<FloodFilter> flood_filter;  // Null if the kernel would not have it.
  std::vector<std::unique_ptr<XdpQueue>> queues;
  FileDescriptor filter;  // While it is open, queries go to the queues instead of the sockets.
  bool zero_copy = false;
};

// Fails in a build without the transport.
Status xdp_built_in();

// Takes UDP for `listening`, in which a wildcard stands for the addresses that the host has now.
Result<XdpPort> open_xdp_port(Loop& control, const XdpSettings& settings,
                              std::span<const SocketAddress> listening);

}  // namespace gslb::net
