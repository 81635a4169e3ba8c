// What a build without BPF has in place of this folder and the AF_XDP transport.

#include "server/net/flood_filter.h"
#include "server/net/xdp_port.h"

namespace gslb::net {

Status xdp_built_in() { return Error{"this gslbd was built with GSLB_XDP off"}; }

Result<XdpPort> open_xdp_port(Loop& /*control*/, const XdpSettings& /*settings*/,
                              std::span<const SocketAddress> /*listening*/) {
  return xdp_built_in().error();
}

Result<std::shared_ptr<FloodFilter>> load_socket_filter(Loop& /*control*/,
                                                        std::span<const int> /*sockets*/) {
  return xdp_built_in().error();
}

}  // namespace gslb::net
