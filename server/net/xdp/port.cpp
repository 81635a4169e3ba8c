#include <ifaddrs.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <optional>

#include "base/log.h"
#include "server/net/turn.h"
#include "server/net/xdp/filter.h"
#include "server/net/xdp/frame.h"
#include "server/net/xdp/socket.h"
#include "server/net/xdp_port.h"

namespace gslb::net {
namespace {

class SocketQueue final : public XdpQueue {
 public:
  SocketQueue(std::unique_ptr<XdpSocket> socket, Gate* gate)
      : socket_(std::move(socket)), gate_(gate) {}

  void serve_on(Loop& loop, Answerer& answerer) override {
    answerer_ = &answerer;
    if (gate_ != nullptr) {
      gatekeeper_.emplace(loop, *gate_, shedder_, answerer, XdpSocket::kFrames,
                          [this] { return socket_->backlog(); });
    }
    flush_timer_.emplace(loop, [this] { flush(); });
    poll_.emplace(loop, socket_->fd(), [this](int, int) {
      take_turn(*poll_, kFramesPerTurn, [this] { return serve_batch(); });
    });
    poll_->watch(UV_READABLE);
  }

  void finish() override {
    for (size_t served = 0; served < XdpSocket::kFrames; served += query::kMaxBatchSize) {
      if (serve_batch() < query::kMaxBatchSize) break;
    }
    poll_.reset();
    flush_timer_.reset();
    gatekeeper_.reset();
  }

  [[nodiscard]] uint64_t overflows() const override { return socket_->overflows(); }

 private:
  static constexpr size_t kFramesPerTurn = 512;

  size_t serve_batch() {
    std::array<xdp_desc, query::kMaxBatchSize> batch;
    const std::span<xdp_desc> frames = socket_->receive(batch);
    answerer_->begin_batch();
    shedder_.observe({.fill = socket_->backlog()}, answerer_->now());
    if (gatekeeper_) gatekeeper_->follow();
    socket_->send(answer(keep_queries(frames)));
    flush();
    return frames.size();
  }

  // These two move the frames that they keep to the front, and recycle the others.
  std::span<xdp_desc> keep_queries(std::span<xdp_desc> frames) {
    size_t kept = 0;
    for (const xdp_desc frame : frames) {
      if (const auto query = read_frame(socket_->room(frame).first(frame.len))) {
        datagrams_[kept] = {query->message, query->source, replies_[kept]};
        frames[kept++] = frame;
      } else {
        answerer_->count_drop(Drop::kMalformed);
        socket_->recycle(frame.addr);
      }
    }
    return frames.first(kept);
  }

  std::span<xdp_desc> answer(std::span<xdp_desc> frames) {
    answerer_->answer_datagrams(Carrier::kXdp, shedder_,
                                std::span(datagrams_).first(frames.size()));
    size_t kept = 0;
    for (size_t i = 0; xdp_desc frame : frames) {
      if (const zones::Bytes reply = datagrams_[i++].reply; !reply.empty()) {
        frame.len = turn_into_reply(socket_->room(frame), reply);
        frames[kept++] = frame;
      } else {
        socket_->recycle(frame.addr);
      }
    }
    return frames.first(kept);
  }

  // No event says that a frame has been sent, and without frames no query can arrive to wake us.
  void flush() {
    if (!socket_->flush()) flush_timer_->start(1ms);
  }

  std::unique_ptr<XdpSocket> socket_;
  Gate* gate_;
  Answerer* answerer_ = nullptr;
  Shedder shedder_;
  std::optional<Gatekeeper> gatekeeper_;
  std::array<Datagram, query::kMaxBatchSize> datagrams_{};
  std::array<std::array<uint8_t, query::kMaxUdpReplySize>, query::kMaxBatchSize> replies_{};
  std::optional<Timer> flush_timer_;
  std::optional<Poll> poll_;
};

Result<uint32_t> count_receive_queues(const std::string& interface) {
  const FileDescriptor control(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq request{};
  interface.copy(request.ifr_name, IFNAMSIZ - 1);
  if (ioctl(control.get(), SIOCGIFHWADDR, &request) != 0 ||
      request.ifr_hwaddr.sa_family != ARPHRD_ETHER) {
    return Error{"it is not an Ethernet interface"};
  }
  // A driver that cannot say has one.
  ethtool_channels channels{.cmd = ETHTOOL_GCHANNELS};
  request.ifr_data = reinterpret_cast<char*>(&channels);
  ioctl(control.get(), SIOCETHTOOL, &request);
  return std::max(channels.rx_count + channels.combined_count, 1U);
}

// Every interface counts, because an anycast address is seldom on the one that carries its traffic.
std::vector<IpAddress> host_addresses() {
  ifaddrs* first = nullptr;
  getifaddrs(&first);
  const Owner<ifaddrs, freeifaddrs> owned(first);
  std::vector<IpAddress> addresses;
  for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
    const int family = each->ifa_addr == nullptr ? AF_UNSPEC : each->ifa_addr->sa_family;
    if (family != AF_INET && family != AF_INET6) continue;
    const IpAddress address = SocketAddress::from_sockaddr(each->ifa_addr).ip;
    if (!address.is_loopback()) addresses.push_back(address);
  }
  return addresses;
}

// Never "any address": a host that routes must not answer the queries that pass through it.
std::vector<SocketAddress> destinations_of(std::span<const SocketAddress> listening) {
  std::vector<SocketAddress> destinations;
  for (const IpAddress& address : host_addresses()) {
    for (const SocketAddress& listener : listening) {
      if (listener.ip == address ||
          (listener.ip.is_unspecified() && listener.ip.family() == address.family())) {
        destinations.push_back({address, listener.port});
      }
    }
  }
  return destinations;
}

// Verifiers differ from kernel to kernel, and one that objects to the shedding must not cost us
// XDP.
Result<XdpFilter> load_best_filter(Loop& control, std::span<const SocketAddress> destinations,
                                   std::span<const int> sockets, XdpPort& port) {
  Result<XdpFilter> shedding = load_xdp_filter(XdpProgram::kShedding, destinations, sockets);
  const auto opened =
      shedding ? FloodFilter::open(control, std::move(shedding->maps), sockets) : shedding.error();
  if (opened) {
    port.flood_filter = *opened;
    return shedding;
  }
  Result<XdpFilter> plain = load_xdp_filter(XdpProgram::kPlain, destinations, sockets);
  if (plain) log_warning("XDP cannot shed floods in the kernel: {}", opened.error().message);
  return plain;
}

}  // namespace

Status xdp_built_in() { return {}; }

Result<XdpPort> open_xdp_port(Loop& control, const XdpSettings& settings,
                              std::span<const SocketAddress> listening) {
  const unsigned interface = if_nametoindex(settings.interface.c_str());
  if (interface == 0) return Error{"there is no such interface"};
  const Result<uint32_t> queues = count_receive_queues(settings.interface);
  if (!queues) return queues.error();
  const std::vector<SocketAddress> destinations = destinations_of(listening);
  if (destinations.empty()) return Error{"no `listen` address can be reached from another host"};

  XdpPort port;
  std::vector<std::unique_ptr<XdpSocket>> opened;
  std::vector<int> sockets;
  for (uint32_t queue = 0; queue < *queues; ++queue) {
    auto socket = XdpSocket::open(settings.interface, queue);
    if (!socket) return socket.error();
    sockets.push_back((*socket)->fd());
    port.zero_copy = (*socket)->zero_copy();
    opened.push_back(*std::move(socket));
  }
  const Result<XdpFilter> filter = load_best_filter(control, destinations, sockets, port);
  if (!filter) return filter.error();
  for (std::unique_ptr<XdpSocket>& socket : opened) {
    Gate* const gate = port.flood_filter ? port.flood_filter->gate_of(socket->fd()) : nullptr;
    port.queues.push_back(std::make_unique<SocketQueue>(std::move(socket), gate));
  }
  Result<FileDescriptor> link = attach_xdp_filter(*filter, interface);
  if (!link) return link.error();
  port.filter = *std::move(link);
  return port;
}

}  // namespace gslb::net
