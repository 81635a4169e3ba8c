#pragma once

#include <xdp/xsk.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "base/owner.h"
#include "base/result.h"

namespace gslb::net {

// An AF_XDP socket on one queue of an interface, with its frames. Each ring has room for every
// frame, so none of them can fill.
class XdpSocket {
 public:
  static constexpr uint32_t kFrames = 4096;
  static constexpr uint32_t kFrameSize = 2048;

  // The first `own_frames` are never used for receiving: a client can write its queries in them.
  static Result<std::unique_ptr<XdpSocket>> open(const std::string& interface, uint32_t queue,
                                                 uint32_t own_frames = 0);

  [[nodiscard]] int fd() const { return xsk_socket__fd(socket_.get()); }
  [[nodiscard]] bool zero_copy() const;
  // Frames that the kernel dropped for want of room. Any thread may ask.
  [[nodiscard]] uint64_t overflows() const;

  // Fills the front of `frames`, and returns that part. Each must then be sent or recycled.
  std::span<xdp_desc> receive(std::span<xdp_desc> frames);
  // The share of the frames that is waiting to be received.
  [[nodiscard]] double backlog() const;
  // From the frame's first byte to the end of its buffer.
  [[nodiscard]] std::span<uint8_t> room(const xdp_desc& frame) const {
    return {memory_.get() + frame.addr, kFrameSize - frame.addr % kFrameSize};
  }

  void send(std::span<const xdp_desc> frames);
  void recycle(uint64_t address);
  // Has the kernel transmit, and recycles what it has finished with. False while it still has some.
  bool flush();

 private:
  Owner<uint8_t, free> memory_;
  xsk_ring_prod fill_{};
  xsk_ring_cons completion_{};
  xsk_ring_cons rx_{};
  xsk_ring_prod tx_{};
  Owner<xsk_umem, xsk_umem__delete> umem_;
  Owner<xsk_socket, xsk_socket__delete> socket_;
  uint64_t first_received_address_ = 0;
  uint32_t in_flight_ = 0;
};

}  // namespace gslb::net
