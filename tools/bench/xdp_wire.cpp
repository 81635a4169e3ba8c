#include <net/if.h>

#include <algorithm>

#include "server/net/xdp/filter.h"
#include "server/net/xdp/frame.h"
#include "server/net/xdp/socket.h"
#include "tests/support/must.h"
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

class XdpWire final : public Wire {
 public:
  XdpWire() : socket_(test::must(net::XdpSocket::open("far", 0, kSendingFrames))) {
    const int fd = socket_->fd();
    filter_ = test::must(net::attach_filter(if_nametoindex("far"), {&own_, 1}, {&fd, 1}));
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

}  // namespace gslb::bench
