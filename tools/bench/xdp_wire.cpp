#include <net/if.h>
#include <poll.h>

#include <algorithm>
#include <thread>

#include "server/net/xdp/filter.h"
#include "server/net/xdp/frame.h"
#include "server/net/xdp/socket.h"
#include "tests/support/must.h"
#include "tools/bench/server.h"
#include "tools/bench/wire.h"

namespace gslb::bench {
namespace {

constexpr uint16_t kGeneratorPort = 4000;

// The addresses and ports of a frame from `server` to the generator. Turning it round yields a
// query, just as the server makes its replies.
void address_from(const SocketAddress& server, const SocketAddress& generator,
                  std::span<uint8_t> room) {
  const std::array<uint8_t, 14> ethernet{2, 0, 0, 0, 0, 2, 2, 0, 0, 0, 0, 1, 8, 0};
  const std::array<uint16_t, 2> ports{htobe16(server.port), htobe16(generator.port)};
  std::ranges::copy(ethernet, room.begin());
  std::ranges::copy(server.ip.bytes(), &room[net::kIpv4Frame.source]);
  std::ranges::copy(generator.ip.bytes(), &room[net::kIpv4Frame.destination]);
  std::memcpy(&room[net::kIpv4Frame.udp], ports.data(), sizeof ports);
}

FileDescriptor divert(const char* interface, const SocketAddress& address,
                      const net::XdpSocket& socket) {
  const int fd = socket.fd();
  const net::XdpFilter filter =
      test::must(net::load_xdp_filter(net::XdpProgram::kPlain, {&address, 1}, {&fd, 1}));
  return test::must(net::attach_xdp_filter(filter, if_nametoindex(interface)));
}

// Swapping fields changes no checksum.
void turn_round(std::span<uint8_t> frame) {
  const auto swap_with_next = [frame](size_t offset, size_t size) {
    std::ranges::swap_ranges(frame.subspan(offset, size), frame.subspan(offset + size, size));
  };
  swap_with_next(0, 6);
  swap_with_next(net::kIpv4Frame.source, 4);
  swap_with_next(net::kIpv4Frame.udp, 2);
}

class XdpWire final : public Wire {
 public:
  XdpWire() : socket_(test::must(net::XdpSocket::open("far", 0, kSendingFrames))) {
    filter_ = divert("far", own_, *socket_);
  }

  void send(const SocketAddress& server, std::span<const std::string> queries) override {
    std::array<xdp_desc, kBurst> frames{};
    for (size_t i = 0; i < queries.size(); ++i) {
      frames[i].addr = next_frame_++ % kSendingFrames * net::XdpSocket::kFrameSize;
      const std::span<uint8_t> room = socket_->room(frames[i]);
      address_from(server, own_, room);
      const auto* const query = reinterpret_cast<const uint8_t*>(queries[i].data());
      frames[i].len = net::turn_into_reply(room, {query, queries[i].size()});
    }
    socket_->send(std::span(frames).first(queries.size()));
    socket_->flush();
  }

  void receive(const Receiver& receiver) override {
    std::array<xdp_desc, 2 * kBurst> batch{};
    for (const xdp_desc& frame : socket_->receive(batch)) {
      const auto reply = net::read_frame(socket_->room(frame).first(frame.len));
      receiver(reply ? reply->message : zones::Bytes());
      socket_->recycle(frame.addr);
    }
  }

 private:
  // Far more than are ever in flight, so they can be used in turn.
  static constexpr uint32_t kSendingFrames = 1024;

  SocketAddress own_{*IpAddress::parse("198.51.100.2"), kGeneratorPort};
  std::unique_ptr<net::XdpSocket> socket_;
  FileDescriptor filter_;
  uint64_t next_frame_ = 0;
};

}  // namespace

std::unique_ptr<Wire> xdp_wire(const test::VethLink& link) {
  std::unique_ptr<Wire> wire;
  link.on_far_side([&wire] { wire = std::make_unique<XdpWire>(); });
  return wire;
}

void run_xdp_echo(const SocketAddress& address) {
  const auto socket = test::must(net::XdpSocket::open("near", 0));
  const FileDescriptor filter = divert("near", address, *socket);
  // For the query from this side of the link that shows that we have started.
  std::thread(run_echo, address).detach();
  std::array<xdp_desc, query::kMaxBatchSize> batch{};
  for (pollfd readable{socket->fd(), POLLIN};;) {
    const std::span<xdp_desc> frames = socket->receive(batch);
    for (const xdp_desc& frame : frames) turn_round(socket->room(frame));
    socket->send(frames);
    const bool has_sent_all = socket->flush();
    if (frames.size() < batch.size()) poll(&readable, 1, has_sent_all ? -1 : 1);
  }
}

}  // namespace gslb::bench
