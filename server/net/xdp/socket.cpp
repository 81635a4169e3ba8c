#include "server/net/xdp/socket.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <thread>
#include <utility>

#include "base/time.h"
#include "server/net/counter.h"

namespace gslb::net {
namespace {

// The kernel frees a queue a little after the death of the process that had it.
constexpr int kBindAttempts = 100;
constexpr Duration kBindRetryPause = 20ms;

template <typename Option>
Option xdp_option(int socket, int name) {
  Option option{};
  socklen_t size = sizeof option;
  getsockopt(socket, SOL_XDP, name, &option, &size);
  return option;
}

uint32_t ring_position(const uint32_t* shared) { return __atomic_load_n(shared, __ATOMIC_ACQUIRE); }

}  // namespace

Result<std::unique_ptr<XdpSocket>> XdpSocket::open(const std::string& interface, uint32_t queue,
                                                   uint32_t own_frames) {
  constexpr size_t kBytes = size_t{kFrames} * kFrameSize;
  // The kernel may give a frame back before it frees the slot from which it took it, so the rings
  // that we write need more slots than there are frames.
  constexpr uint32_t kSlots = 2 * kFrames;
  const xsk_umem_config umem_config{kSlots, kFrames, kFrameSize};
  // With neither XDP_COPY nor XDP_ZEROCOPY, the kernel takes the best that the driver offers.
  xsk_socket_config config{
      .rx_size = kFrames, .tx_size = kSlots, .bind_flags = XDP_USE_NEED_WAKEUP};
  config.libxdp_flags = XSK_LIBXDP_FLAGS__INHIBIT_PROG_LOAD;

  for (int attempt = 1;; ++attempt) {
    auto made = std::make_unique<XdpSocket>();
    made->memory_.reset(static_cast<uint8_t*>(std::aligned_alloc(getpagesize(), kBytes)));
    xsk_umem* umem = nullptr;
    errno = -xsk_umem__create(&umem, made->memory_.get(), kBytes, &made->fill_, &made->completion_,
                              &umem_config);
    if (errno != 0) {
      return system_failure(
          "cannot make an AF_XDP socket, which takes CAP_NET_RAW, CAP_IPC_LOCK and a kernel with "
          "CONFIG_XDP_SOCKETS");
    }
    made->umem_.reset(umem);

    xsk_socket* socket = nullptr;
    errno = -xsk_socket__create(&socket, interface.c_str(), queue, umem, &made->rx_, &made->tx_,
                                &config);
    if (errno == 0) {
      made->socket_.reset(socket);
      made->first_received_address_ = uint64_t{own_frames} * kFrameSize;
      for (uint64_t address = 0; address < kBytes; address += kFrameSize) made->recycle(address);
      made->flush();
      return made;
    }
    if (errno != EBUSY) return system_failure(fmt::format("cannot bind to queue {}", queue));
    if (attempt == kBindAttempts) return failure("another AF_XDP program has queue {}", queue);
    std::this_thread::sleep_for(kBindRetryPause);
  }
}

bool XdpSocket::zero_copy() const {
  return (xdp_option<xdp_options>(fd(), XDP_OPTIONS).flags & XDP_OPTIONS_ZEROCOPY) != 0;
}

uint64_t XdpSocket::overflows() const {
  const auto statistics = xdp_option<xdp_statistics>(fd(), XDP_STATISTICS);
  return statistics.rx_dropped + statistics.rx_ring_full;
}

std::span<xdp_desc> XdpSocket::receive(std::span<xdp_desc> frames) {
  uint32_t position = 0;
  frames = frames.first(xsk_ring_cons__peek(&rx_, frames.size(), &position));
  for (xdp_desc& frame : frames) {
    frame = *xsk_ring_cons__rx_desc(&rx_, position++);
    // Most queries, and their replies, end in the second cache line.
    __builtin_prefetch(room(frame).data(), 1);
    __builtin_prefetch(room(frame).data() + kCacheLineSize, 1);
  }
  xsk_ring_cons__release(&rx_, frames.size());
  return frames;
}

double XdpSocket::backlog() const {
  return static_cast<double>(ring_position(rx_.producer) - rx_.cached_cons) / kFrames;
}

void XdpSocket::send(std::span<const xdp_desc> frames) {
  uint32_t position = 0;
  CHECK(xsk_ring_prod__reserve(&tx_, frames.size(), &position) == frames.size());
  for (const xdp_desc& frame : frames) *xsk_ring_prod__tx_desc(&tx_, position++) = frame;
  xsk_ring_prod__submit(&tx_, frames.size());
  in_flight_ += frames.size();
}

void XdpSocket::recycle(uint64_t address) {
  if (address < first_received_address_) return;
  uint32_t position = 0;
  CHECK(xsk_ring_prod__reserve(&fill_, 1, &position) == 1);
  *xsk_ring_prod__fill_addr(&fill_, position) = address;
  xsk_ring_prod__submit(&fill_, 1);
}

bool XdpSocket::flush() {
  // In copy mode each call transmits a few dozen frames at most.
  for (uint32_t taken = ring_position(tx_.consumer);
       taken != tx_.cached_prod && xsk_ring_prod__needs_wakeup(&tx_) != 0;) {
    sendto(fd(), nullptr, 0, MSG_DONTWAIT, nullptr, 0);
    const uint32_t taken_before = std::exchange(taken, ring_position(tx_.consumer));
    if (taken == taken_before) break;
  }

  uint32_t position = 0;
  const uint32_t finished = xsk_ring_cons__peek(&completion_, kFrames, &position);
  for (uint32_t i = 0; i < finished; ++i) {
    recycle(*xsk_ring_cons__comp_addr(&completion_, position++));
  }
  xsk_ring_cons__release(&completion_, finished);
  in_flight_ -= finished;

  if (xsk_ring_prod__needs_wakeup(&fill_) != 0) recv(fd(), nullptr, 0, MSG_DONTWAIT);
  return in_flight_ == 0;
}

}  // namespace gslb::net
