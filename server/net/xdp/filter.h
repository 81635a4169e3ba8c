#pragma once

#include <span>

#include "base/file.h"
#include "base/ip.h"
#include "base/result.h"
#include "server/net/flood_filter.h"

namespace gslb::net {

enum class XdpProgram : uint8_t { kPlain, kShedding };

struct XdpFilter {
  FileDescriptor program;
  FloodMaps maps;  // The plain program ignores them.
};

// Loads the program that sends UDP for `destinations` to the AF_XDP socket of the queue it came in
// on, and everything else to the kernel. `sockets` is by queue.
Result<XdpFilter> load_xdp_filter(XdpProgram which, std::span<const SocketAddress> destinations,
                                  std::span<const int> sockets);

// The result is a BPF link: when it is closed, by us or by our death, the kernel takes the program
// off.
Result<FileDescriptor> attach_xdp_filter(const XdpFilter& filter, unsigned interface);

}  // namespace gslb::net
