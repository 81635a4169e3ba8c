#include "server/net/xdp_port.h"

namespace gslb::net {

Status xdp_built_in() { return Error{"this gslbd was built with GSLB_XDP off"}; }

Result<XdpPort> open_xdp_port(const XdpSettings& /*settings*/,
                              std::span<const SocketAddress> /*listening*/) {
  return xdp_built_in().error();
}

}  // namespace gslb::net
