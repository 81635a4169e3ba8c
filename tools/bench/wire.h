#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "base/ip.h"
#include "tests/support/veth_link.h"
#include "zones/wire/wire.h"

namespace gslb::bench {

// How the load generator reaches a server. It never blocks, so no server pays to wake it.
class Wire {
 public:
  static constexpr size_t kBurst = 32;
  using Receiver = std::function<void(zones::Bytes reply)>;

  virtual ~Wire() = default;

  // At most kBurst queries, all of one size.
  virtual void send(const SocketAddress& server, std::span<const std::string> queries) = 0;
  // Hands over some of what has arrived.
  virtual void receive(const Receiver& receiver) = 0;
};

struct SocketWireOptions {
  // Each burst comes from the next of this many /24s, counting from `first_source`.
  std::string first_source = "127.0.0.1";
  uint32_t source_networks = 1;
  // Hands each burst to the kernel as one packet to be split, which is cheap enough for one core to
  // overwhelm another.
  bool segmented = false;
};

// For servers on loopback.
std::unique_ptr<Wire> socket_wire(const SocketWireOptions& options = {});
// AF_XDP at the link's far end, for servers at its near end.
std::unique_ptr<Wire> xdp_wire(const test::VethLink& link);

}  // namespace gslb::bench
