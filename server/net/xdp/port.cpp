#include <ifaddrs.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <optional>

#include "server/net/xdp/filter.h"
#include "server/net/xdp/frame.h"
#include "server/net/xdp/socket.h"
#include "server/net/xdp_port.h"

namespace gslb::net {
namespace {

class SocketQueue final : public XdpQueue {
 public:
  explicit SocketQueue(std::unique_ptr<XdpSocket> socket) : socket_(std::move(socket)) {}

  void serve_on(Loop& loop, Answerer& answerer) override {
    answerer_ = &answerer;
    flush_timer_.emplace(loop, [this] { flush(); });
    poll_.emplace(loop, socket_->fd(), [this](int, int) { serve(kBatchesPerWake); });
    poll_->watch(UV_READABLE);
  }

  void finish() override {
    serve(XdpSocket::kFrames / query::kMaxBatchSize);
    poll_.reset();
    flush_timer_.reset();
  }

  [[nodiscard]] uint64_t overflows() const override { return socket_->overflows(); }

 private:
  static constexpr size_t kBatchesPerWake = 8;

  void serve(size_t batches) {
    while (batches-- > 0 && serve_batch() == query::kMaxBatchSize) {
    }
  }

  size_t serve_batch() {
    std::array<xdp_desc, query::kMaxBatchSize> batch;
    const std::span<xdp_desc> frames = socket_->receive(batch);
    answerer_->begin_batch();
    shedder_.observe({.fill = socket_->backlog()}, answerer_->now());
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
  Answerer* answerer_ = nullptr;
  Shedder shedder_;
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

}  // namespace

Status xdp_built_in() { return {}; }

Result<XdpPort> open_xdp_port(const XdpSettings& settings,
                              std::span<const SocketAddress> listening) {
  const unsigned interface = if_nametoindex(settings.interface.c_str());
  if (interface == 0) return Error{"there is no such interface"};
  const Result<uint32_t> queues = count_receive_queues(settings.interface);
  if (!queues) return queues.error();
  const std::vector<SocketAddress> destinations = destinations_of(listening);
  if (destinations.empty()) return Error{"no `listen` address can be reached from another host"};

  XdpPort port;
  std::vector<int> sockets;
  for (uint32_t queue = 0; queue < *queues; ++queue) {
    auto socket = XdpSocket::open(settings.interface, queue);
    if (!socket) return socket.error();
    sockets.push_back((*socket)->fd());
    port.zero_copy = (*socket)->zero_copy();
    port.queues.push_back(std::make_unique<SocketQueue>(*std::move(socket)));
  }
  Result<FileDescriptor> filter = attach_filter(interface, destinations, sockets);
  if (!filter) return filter.error();
  port.filter = *std::move(filter);
  return port;
}

}  // namespace gslb::net
