#include "server/net/xdp/frame.h"

#include <netinet/in.h>

#include <algorithm>
#include <cstring>

namespace gslb::net {
namespace {

constexpr size_t kMacSize = 6;
constexpr size_t kUdpHeaderSize = 8;
constexpr uint16_t kHopLimit = 64;
constexpr uint16_t kAllOnes = 0xffff;

uint16_t field_at(zones::Bytes frame, size_t offset) {
  return frame[offset] << 8 | frame[offset + 1];
}

void set_field(std::span<uint8_t> frame, size_t offset, size_t value) {
  frame[offset] = static_cast<uint8_t>(value >> 8);
  frame[offset + 1] = static_cast<uint8_t>(value);
}

void swap_with_next(std::span<uint8_t> frame, size_t offset, size_t size) {
  std::ranges::swap_ranges(frame.subspan(offset, size), frame.subspan(offset + size, size));
}

// Adds `bytes` to a one's complement sum. Byte order does not affect it (RFC 1071 §2), so it is
// taken over native words and swapped once.
uint16_t ones_sum(zones::Bytes bytes, uint16_t start = 0) {
  uint64_t sum = htons(start);
  size_t at = 0;
  for (uint32_t word = 0; at + sizeof word <= bytes.size(); at += sizeof word) {
    std::memcpy(&word, &bytes[at], sizeof word);
    sum += word;
  }
  for (; at < bytes.size(); ++at) sum += at % 2 == 0 ? htons(bytes[at] << 8) : htons(bytes[at]);
  while (sum > kAllOnes) sum = (sum & kAllOnes) + (sum >> 16);
  return ntohs(static_cast<uint16_t>(sum));
}

uint16_t pseudo_header_sum(zones::Bytes frame, const FrameLayout& layout, size_t udp_size) {
  return ones_sum(frame.subspan(layout.source, 2 * layout.address_size()), IPPROTO_UDP + udp_size);
}

zones::Bytes ipv4_header(zones::Bytes frame) {
  return frame.first(kIpv4Frame.udp).subspan(kIpHeaderOffset);
}

bool is_ipv4_frame(zones::Bytes frame) {
  return field_at(frame, kEtherTypeOffset) == kIpv4Frame.ether_type;
}

bool udp_checksum_holds(zones::Bytes frame, const FrameLayout& layout, zones::Bytes udp) {
  const uint16_t stated = field_at(udp, 6);
  if (stated == 0) return is_ipv4_frame(frame);
  // A sender on this host, behind veth or virtio, leaves the rest to hardware that never runs.
  const uint16_t pseudo_header = pseudo_header_sum(frame, layout, udp.size());
  return stated == pseudo_header || ones_sum(udp, pseudo_header) == kAllOnes;
}

bool is_routable_unicast(const IpAddress& source) {
  const uint8_t first = source.bytes()[0];
  return first != 0 && (source.is_v4() ? first != 127 && first < 224 : first != 0xff);
}

void write_ipv4_header(std::span<uint8_t> frame, size_t udp_size) {
  const std::span<uint8_t> header = frame.subspan(kIpHeaderOffset);
  set_field(header, 0, 0x4500);
  set_field(header, 2, ipv4_header(frame).size() + udp_size);
  set_field(header, 4, 0);
  set_field(header, 6, 0x4000);  // Don't fragment.
  set_field(header, 8, kHopLimit << 8 | IPPROTO_UDP);
  set_field(header, 10, 0);
  set_field(header, 10, kAllOnes - ones_sum(ipv4_header(frame)));
}

void write_ipv6_header(std::span<uint8_t> frame, size_t udp_size) {
  const std::span<uint8_t> header = frame.subspan(kIpHeaderOffset);
  set_field(header, 0, 0x6000);
  set_field(header, 2, 0);
  set_field(header, 4, udp_size);
  set_field(header, 6, IPPROTO_UDP << 8 | kHopLimit);
}

}  // namespace

std::optional<FramedQuery> read_frame(zones::Bytes frame) noexcept {
  if (std::ssize(frame) < kIpv4Frame.payload()) return std::nullopt;
  const bool v4 = is_ipv4_frame(frame);
  const FrameLayout& layout = v4 ? kIpv4Frame : kIpv6Frame;
  if (std::ssize(frame) < layout.payload()) return std::nullopt;

  // The frame may be padded, so the headers give the size.
  const size_t udp_size = field_at(frame, layout.udp + 4);
  const size_t ip_payload_size =
      v4 ? field_at(frame, kIpHeaderOffset + 2) - 20 : field_at(frame, kIpHeaderOffset + 4);
  if (udp_size != ip_payload_size || udp_size < kUdpHeaderSize ||
      layout.udp + udp_size > frame.size()) {
    return std::nullopt;
  }
  const zones::Bytes udp = frame.subspan(layout.udp, udp_size);
  const IpAddress source(v4 ? Family::kIpv4 : Family::kIpv6,
                         frame.subspan(layout.source, layout.address_size()));
  const bool from_group_mac = (frame[kMacSize] & 1) != 0;
  if (from_group_mac || !is_routable_unicast(source) || field_at(udp, 0) == 0 ||
      (v4 && ones_sum(ipv4_header(frame)) != kAllOnes) || !udp_checksum_holds(frame, layout, udp)) {
    return std::nullopt;
  }
  return FramedQuery{source, udp.subspan(kUdpHeaderSize)};
}

size_t turn_into_reply(std::span<uint8_t> room, zones::Bytes message) noexcept {
  const bool v4 = is_ipv4_frame(room);
  const FrameLayout& layout = v4 ? kIpv4Frame : kIpv6Frame;
  const std::span<uint8_t> udp = room.subspan(layout.udp, kUdpHeaderSize + message.size());
  swap_with_next(room, 0, kMacSize);
  swap_with_next(room, layout.source, layout.address_size());
  v4 ? write_ipv4_header(room, udp.size()) : write_ipv6_header(room, udp.size());

  swap_with_next(udp, 0, 2);
  set_field(udp, 4, udp.size());
  set_field(udp, 6, 0);
  std::ranges::copy(message, udp.begin() + kUdpHeaderSize);
  const uint16_t sum = ones_sum(udp, pseudo_header_sum(room, layout, udp.size()));
  // A checksum of zero would mean that there is none (RFC 768).
  set_field(udp, 6, sum == kAllOnes ? kAllOnes : kAllOnes - sum);
  return layout.udp + udp.size();
}

}  // namespace gslb::net
