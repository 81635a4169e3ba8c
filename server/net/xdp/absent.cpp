#include "server/net/xdp_port.h"

namespace gslb {

Result<XdpPort> open_xdp_port(const XdpSettings& /*settings*/,
                              std::span<const SocketAddress> /*listening*/) {
  return Error{"this gslbd was built with GSLB_XDP off"};
}

}  // namespace gslb
