#include "server/net/xdp/filter.h"

#include <bpf/bpf.h>
#include <netinet/in.h>

#include <algorithm>

#include "server/net/bpf/destination.h"
#include "server/net/bpf/loader.h"
#include "server/net/bpf/objects.h"
#include "server/net/xdp/frame.h"

namespace gslb::net {
namespace {

bpf::Destination key_of(const SocketAddress& destination) {
  const FrameLayout& layout = destination.ip.is_v4() ? kIpv4Frame : kIpv6Frame;
  bpf::Destination key{{}, htons(destination.port), htons(layout.ether_type)};
  std::ranges::copy(destination.ip.bytes(), key.address);
  return key;
}

}  // namespace

Result<XdpFilter> load_xdp_filter(XdpProgram which, std::span<const SocketAddress> destinations,
                                  std::span<const int> sockets) {
  const auto loaded = bpf::LoadedProgram::load(
      bpf::xdp_filter_object(), which == XdpProgram::kShedding ? "gslbd_shed" : "gslbd_take",
      {{"destinations", destinations.size()},
       {"sockets", sockets.size()},
       {"gates", sockets.size()}});
  if (!loaded) return failure("{}; XDP also takes CAP_NET_ADMIN", loaded.error().message);
  for (const SocketAddress& destination : destinations) {
    const Status inserted = loaded->insert("destinations", key_of(destination), 1);
    if (!inserted) return inserted.error();
  }
  for (uint32_t queue = 0; queue < sockets.size(); ++queue) {
    const Status inserted = loaded->insert("sockets", queue, sockets[queue]);
    if (!inserted) return inserted.error();
  }
  return XdpFilter{loaded->program(), loaded->flood_maps()};
}

Result<FileDescriptor> attach_xdp_filter(const XdpFilter& filter, unsigned interface) {
  FileDescriptor link(bpf_link_create(filter.program.get(), interface, BPF_XDP, nullptr));
  if (link) return link;
  if (errno == EBUSY || errno == EEXIST) return Error{"it already has another XDP program"};
  return system_failure(
      "cannot attach the filter, which takes Linux 5.9 and an MTU that the "
      "driver allows with XDP");
}

}  // namespace gslb::net
