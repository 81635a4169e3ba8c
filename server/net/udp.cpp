#include "server/net/udp.h"

#include <linux/sock_diag.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>

#include <cerrno>

#include "server/net/proxy_header.h"
#include "server/net/sockets.h"
#include "server/net/turn.h"

namespace gslb::net {
namespace {

// Room for about 10,000 queries: tens of milliseconds at full speed.
constexpr int kSocketBufferBytes = 4 << 20;
constexpr size_t kDatagramsPerTurn = 256;

std::array<uint32_t, SK_MEMINFO_VARS> memory_of(int socket) {
  std::array<uint32_t, SK_MEMINFO_VARS> memory{};
  socklen_t size = sizeof memory;
  getsockopt(socket, SOL_SOCKET, SO_MEMINFO, memory.data(), &size);
  return memory;
}

// Of the last datagram read. Asking once a batch is cheaper than a timestamp with each datagram.
Duration age_of_last_datagram(int socket) {
  timeval arrival{};
  if (ioctl(socket, SIOCGSTAMP, &arrival) != 0) return {};
  return wall_now() - Time(std::chrono::seconds(arrival.tv_sec) + Duration(arrival.tv_usec));
}

double fill_of(int socket) {
  const auto memory = memory_of(socket);
  return static_cast<double>(memory[SK_MEMINFO_RMEM_ALLOC]) / memory[SK_MEMINFO_RCVBUF];
}

Backlog backlog_of(int socket) { return {fill_of(socket), age_of_last_datagram(socket)}; }

// Turns a query's note of where it was sent into the reply's source (RFC 2181 §4.1). The choice of
// interface goes back to routing: an anycast address often sits on one that leads nowhere.
void reply_from_destination(msghdr& header) {
  cmsghdr* const note = CMSG_FIRSTHDR(&header);
  if (note == nullptr) return;
  if (note->cmsg_level == IPPROTO_IP && note->cmsg_type == IP_PKTINFO) {
    auto* const info = reinterpret_cast<in_pktinfo*>(CMSG_DATA(note));
    *info = {.ipi_spec_dst = info->ipi_addr};
  } else if (note->cmsg_level == IPPROTO_IPV6 && note->cmsg_type == IPV6_PKTINFO) {
    auto* const info = reinterpret_cast<in6_pktinfo*>(CMSG_DATA(note));
    if (!IN6_IS_ADDR_LINKLOCAL(&info->ipi6_addr)) info->ipi6_ifindex = 0;
  }
}

}  // namespace

DatagramBatch::DatagramBatch() {
  for (unsigned i = 0; i < kSize; ++i) {
    Slot& slot = slots[i];
    slot.query_vector = {slot.query.data(), slot.query.size()};
    queries[i].msg_hdr = {.msg_name = &slot.peer,
                          .msg_iov = &slot.query_vector,
                          .msg_iovlen = 1,
                          .msg_control = slot.destination.data()};
  }
  rearm(kSize);
}

void DatagramBatch::rearm(unsigned count) {
  for (mmsghdr& query : std::span(queries).first(count)) {
    query.msg_hdr.msg_namelen = sizeof(Slot::peer);
    query.msg_hdr.msg_controllen = sizeof(Slot::destination);
  }
}

void prepare_udp_socket(int socket) {
  const IpAddress local = local_address(socket).ip;
  if (local.is_unspecified()) {
    CHECK(local.is_v4() ? set_socket_option(socket, IPPROTO_IP, IP_PKTINFO, 1)
                        : set_socket_option(socket, IPPROTO_IPV6, IPV6_RECVPKTINFO, 1));
  }
  // Replies fit any sane path, so a forged ICMP message must not get them fragmented (RFC 9715
  // §3.1). Setting DF also spares the kernel choosing an IP ID.
  set_socket_option(socket, IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_PROBE);
  // Without CAP_NET_ADMIN, net.core.rmem_max and wmem_max cap these.
  if (!set_socket_option(socket, SOL_SOCKET, SO_RCVBUFFORCE, kSocketBufferBytes) ||
      !set_socket_option(socket, SOL_SOCKET, SO_SNDBUFFORCE, kSocketBufferBytes)) {
    set_socket_option(socket, SOL_SOCKET, SO_RCVBUF, kSocketBufferBytes);
    set_socket_option(socket, SOL_SOCKET, SO_SNDBUF, kSocketBufferBytes);
  }
  // The kernel starts noting arrival times when it is first asked for one.
  age_of_last_datagram(socket);
  remove_socket_filter(socket);
}

uint32_t udp_overflows(int socket) { return memory_of(socket)[SK_MEMINFO_DROPS]; }

UdpTransport::UdpTransport(Loop& loop, int socket, Answerer& answerer, DatagramBatch& batch,
                           bool is_proxied)
    : socket_(socket),
      is_proxied_(is_proxied),
      answerer_(answerer),
      batch_(batch),
      poll_(loop, socket, [this](int status, int /*events*/) { on_readable(status); }) {
  poll_.watch(UV_READABLE);
}

void UdpTransport::shed_at(Gate& gate, Loop& loop) {
  gatekeeper_.emplace(loop, gate, shedder_, answerer_, memory_of(socket_)[SK_MEMINFO_RCVBUF],
                      [this] { return fill_of(socket_); });
}

void UdpTransport::on_readable(int status) {
  // Reading clears the socket's error.
  if (status < 0) poll_.watch(UV_READABLE);
  take_turn(poll_, kDatagramsPerTurn, [this] { return serve_batch(); });
}

unsigned UdpTransport::serve_batch() {
  const int received =
      recvmmsg(socket_, batch_.queries.data(), DatagramBatch::kSize, MSG_DONTWAIT, nullptr);
  if (received <= 0) return 0;
  answerer_.begin_batch();
  const bool emptied = received < static_cast<int>(DatagramBatch::kSize);
  shedder_.observe(emptied ? Backlog{} : backlog_of(socket_), answerer_.now());
  if (gatekeeper_) gatekeeper_->follow();

  const std::span datagrams = std::span(batch_.datagrams).first(received);
  for (int i = 0; i < received; ++i) {
    DatagramBatch::Slot& slot = batch_.slots[i];
    datagrams[i] = {zones::Bytes(slot.query.data(), batch_.queries[i].msg_len),
                    SocketAddress::from_sockaddr(reinterpret_cast<sockaddr*>(&slot.peer)).ip,
                    slot.reply};
  }
  is_proxied_ ? answer_proxied(datagrams) : answer(datagrams);

  unsigned replies = 0;
  for (int i = 0; i < received; ++i) {
    if (datagrams[i].reply.empty()) continue;
    DatagramBatch::Slot& slot = batch_.slots[i];
    slot.reply_vector = {slot.reply.data(), datagrams[i].reply.size()};
    msghdr& reply = batch_.replies[replies++].msg_hdr = batch_.queries[i].msg_hdr;
    reply.msg_iov = &slot.reply_vector;
    reply_from_destination(reply);
  }
  send_replies(replies);
  batch_.rearm(received);
  return received;
}

void UdpTransport::answer(std::span<Datagram> datagrams) {
  answerer_.answer_datagrams(Carrier::kUdp, shedder_, datagrams,
                             [this](const Datagram& each) { return path_of(each); });
}

// In the runs between those that are turned away, so that each keeps its place in the batch.
void UdpTransport::answer_proxied(std::span<Datagram> datagrams) {
  while (!datagrams.empty()) {
    size_t run = 0;
    while (run < datagrams.size() && unwrap(datagrams[run])) ++run;
    if (run > 0) answer(datagrams.first(run));
    if (run == datagrams.size()) return;
    datagrams[run].reply = {};
    datagrams = datagrams.subspan(run + 1);
  }
}

// The reply still goes to the proxy, whose address stays in the slot.
bool UdpTransport::unwrap(Datagram& datagram) {
  if (!answerer_.admit_proxy(datagram.source)) return false;
  const ProxyHeader header = ProxyHeader::read(datagram.message);
  if (header.state != ProxyHeader::State::kWhole) {
    answerer_.count_drop(Drop::kProxyHeader);
    return false;
  }
  datagram.message = datagram.message.subspan(header.size);
  datagram.source = header.client.value_or(datagram.source);
  return true;
}

// The control loop sends the reply itself. The socket outlives the workers.
ReturnPath UdpTransport::path_of(const Datagram& datagram) const {
  const size_t index = &datagram - batch_.datagrams.data();
  return [socket = socket_, slot = batch_.slots[index],
          header = batch_.queries[index].msg_hdr](const ReplySource& replies) mutable {
    std::vector<uint8_t> reply;
    replies(reply);
    if (reply.empty()) return;
    slot.reply_vector = {reply.data(), reply.size()};
    header.msg_name = &slot.peer;
    header.msg_iov = &slot.reply_vector;
    header.msg_control = slot.destination.data();
    reply_from_destination(header);
    sendmsg(socket, &header, MSG_DONTWAIT);
  };
}

// sendmmsg stops at the first reply that it cannot send, such as one to a forged source with no
// route. That must not cost the others theirs.
void UdpTransport::send_replies(unsigned count) {
  for (unsigned next = 0; next < count;) {
    const int sent = sendmmsg(socket_, &batch_.replies[next], count - next, MSG_DONTWAIT);
    if (sent > 0) {
      next += sent;
    } else {
      const unsigned lost = errno == EAGAIN ? count - next : 1;
      answerer_.count_drop(Drop::kSendFailed, lost);
      next += lost;
    }
  }
}

}  // namespace gslb::net
