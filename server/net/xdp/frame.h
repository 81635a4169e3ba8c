#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "base/ip.h"
#include "zones/wire/wire.h"

// The Ethernet, IP and UDP work that the kernel does for a socket.
namespace gslb::net {

// Where an IP version keeps its fields, counted from the start of an untagged Ethernet frame.
struct FrameLayout {
  uint16_t ether_type;
  int16_t source;
  int16_t destination;
  int16_t udp;

  [[nodiscard]] constexpr int16_t address_size() const { return destination - source; }
  [[nodiscard]] constexpr int16_t payload() const { return udp + 8; }
};

inline constexpr FrameLayout kIpv4Frame{0x0800, 26, 30, 34};
inline constexpr FrameLayout kIpv6Frame{0x86dd, 22, 38, 54};
inline constexpr int16_t kEtherTypeOffset = 12;
inline constexpr int16_t kIpHeaderOffset = 14;

struct FramedQuery {
  IpAddress source;
  zones::Bytes message;
};

// For a frame that the filter took: UDP, unfragmented, with no IP options. Nothing if a length or a
// checksum is wrong, or if no reply could go to its source.
std::optional<FramedQuery> read_frame(zones::Bytes frame) noexcept;

// Rewrites a frame that read_frame() accepted into its reply, and returns the new size. `room`
// starts at the frame and is large enough.
size_t turn_into_reply(std::span<uint8_t> room, zones::Bytes message) noexcept;

}  // namespace gslb::net
