#pragma once

#include <span>

#include "base/file.h"
#include "base/ip.h"
#include "base/result.h"

namespace gslb::net {

// Attaches the program that sends UDP for `destinations` to the AF_XDP socket of the queue it came
// in on, and everything else to the kernel. `sockets` is by queue. The result is a BPF link: when
// it is closed, by us or by our death, the kernel takes the program off.
Result<FileDescriptor> attach_filter(unsigned interface,
                                     std::span<const SocketAddress> destinations,
                                     std::span<const int> sockets);

}  // namespace gslb::net
