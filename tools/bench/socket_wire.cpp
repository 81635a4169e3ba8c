#include <netinet/udp.h>

#include <cstring>

#include "server/net/sockets.h"
#include "server/net/udp.h"
#include "tests/support/must.h"
#include "tools/bench/wire.h"

namespace gslb::bench {
namespace {

class SocketWire final : public Wire {
 public:
  explicit SocketWire(const SocketWireOptions& options)
      : options_(options),
        first_source_(IpAddress::parse(options.first_source)->high() >> 32),
        socket_(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)) {
    net::prepare_udp_socket(socket_.get());
    net::set_socket_option(socket_.get(), IPPROTO_IP, IP_PKTINFO, 0);
  }

  void send(const SocketAddress& server, std::span<const std::string> queries) override {
    sockaddr_storage destination{};
    alignas(cmsghdr) std::array<uint8_t, CMSG_SPACE(sizeof(in_pktinfo))> note{};
    msghdr header{.msg_name = &destination,
                  .msg_namelen = server.to_sockaddr(destination),
                  .msg_control = note.data(),
                  .msg_controllen = note.size()};
    name_next_source(header);

    std::array<iovec, kBurst> vectors{};
    std::array<mmsghdr, kBurst> messages{};
    for (size_t i = 0; i < queries.size(); ++i) {
      vectors[i] = {const_cast<char*>(queries[i].data()), queries[i].size()};
      messages[i].msg_hdr = header;
      messages[i].msg_hdr.msg_iov = &vectors[i];
      messages[i].msg_hdr.msg_iovlen = options_.segmented ? queries.size() : 1;
    }
    if (options_.segmented &&
        std::exchange(segment_size_, queries[0].size()) != queries[0].size()) {
      net::set_socket_option(socket_.get(), SOL_UDP, UDP_SEGMENT, static_cast<int>(segment_size_));
    }
    const size_t count = options_.segmented ? 1 : queries.size();
    test::must(sendmmsg(socket_.get(), messages.data(), count, 0) > 0, "cannot send");
  }

  void receive(const Receiver& receiver) override {
    const int count = recvmmsg(socket_.get(), batch_.queries.data(), net::DatagramBatch::kSize,
                               MSG_DONTWAIT, nullptr);
    for (int i = 0; i < count; ++i) {
      receiver(zones::Bytes(batch_.slots[i].query.data(), batch_.queries[i].msg_len));
    }
    batch_.rearm(std::max(count, 0));
  }

 private:
  void name_next_source(msghdr& header) {
    const uint32_t source = first_source_ + (bursts_++ % options_.source_networks << 8);
    const in_pktinfo info{.ipi_spec_dst = {htonl(source)}};
    cmsghdr* const note = CMSG_FIRSTHDR(&header);
    note->cmsg_len = CMSG_LEN(sizeof info);
    note->cmsg_level = IPPROTO_IP;
    note->cmsg_type = IP_PKTINFO;
    std::memcpy(CMSG_DATA(note), &info, sizeof info);
  }

  SocketWireOptions options_;
  uint32_t first_source_;
  uint32_t bursts_ = 0;
  size_t segment_size_ = 0;
  FileDescriptor socket_;
  net::DatagramBatch batch_;
};

}  // namespace

std::unique_ptr<Wire> socket_wire(const SocketWireOptions& options) {
  return std::make_unique<SocketWire>(options);
}

}  // namespace gslb::bench
