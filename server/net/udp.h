#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <optional>

#include "base/loop.h"
#include "server/net/answerer.h"
#include "server/net/gate.h"
#include "server/net/shedder.h"

namespace gslb::net {

// The buffers for one recvmmsg and its sendmmsg. A worker's sockets take turns with one of these.
struct DatagramBatch : Pinned {
  static constexpr unsigned kSize = query::kMaxBatchSize;
  // No query comes near this. A longer datagram is cut short, and so gets FORMERR.
  static constexpr size_t kMaxQuerySize = 1500;

  struct Slot {
    sockaddr_in6 peer;  // Or the shorter sockaddr_in.
    alignas(cmsghdr) std::array<uint8_t, CMSG_SPACE(sizeof(in6_pktinfo))> destination;
    iovec query_vector;
    iovec reply_vector;
    std::array<uint8_t, kMaxQuerySize> query;
    std::array<uint8_t, query::kMaxUdpReplySize> reply;
  };

  DatagramBatch();
  // Undoes what recvmmsg wrote to the first `count` headers.
  void rearm(unsigned count);

  std::array<mmsghdr, kSize> queries{};
  std::array<mmsghdr, kSize> replies{};
  std::array<Datagram, kSize> datagrams{};
  std::array<Slot, kSize> slots{};
};

// Sets the options that UdpTransport relies on.
void prepare_udp_socket(int socket);
// How many datagrams the kernel has dropped at `socket`, modulo 2^32.
uint32_t udp_overflows(int socket);

// Serves one UDP socket.
class UdpTransport : Pinned {
 public:
  // If it `is_proxied`, each datagram must begin with a PROXY header.
  UdpTransport(Loop& loop, int socket, Answerer& answerer, DatagramBatch& batch,
               bool is_proxied = false);

  [[nodiscard]] int socket() const { return socket_; }
  // `gate` is that of the socket, and must outlive this.
  void shed_at(Gate& gate, Loop& loop);

 private:
  void on_readable(int status);
  unsigned serve_batch();
  void answer(std::span<Datagram> datagrams);
  void answer_proxied(std::span<Datagram> datagrams);
  bool unwrap(Datagram& datagram);
  [[nodiscard]] ReturnPath path_of(const Datagram& datagram) const;
  void send_replies(unsigned count);

  int socket_;
  bool is_proxied_;
  Answerer& answerer_;
  DatagramBatch& batch_;
  Shedder shedder_;
  std::optional<Gatekeeper> gatekeeper_;
  Poll poll_;
};

}  // namespace gslb::net
