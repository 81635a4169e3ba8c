#pragma once

#include <array>
#include <cstdint>

#include "base/ip.h"

namespace gslb::geo {

// An address of either family as a left-aligned number, for arithmetic on ranges.
using AddressBits = __uint128_t;

inline constexpr AddressBits kLastAddress = ~AddressBits{0};

inline AddressBits to_bits(const IpAddress& address) {
  return AddressBits{address.high()} << 64 | address.low();
}

inline IpAddress to_address(Family family, AddressBits bits) {
  return IpAddress::from_bits(family, static_cast<uint64_t>(bits >> 64),
                              static_cast<uint64_t>(bits));
}

// The end of the prefix of `length` bits that starts at `first`.
constexpr AddressBits last_address(AddressBits first, int length) {
  return length == 128 ? first : first | kLastAddress >> length;
}

// The bit that follows a prefix of `length` bits.
constexpr AddressBits bit_after(int length) { return AddressBits{1} << (127 - length); }

// The IPv6 blocks in which an IPv4 address follows the prefix.
struct Ipv4Carrier {
  AddressBits first;
  int length;

  [[nodiscard]] Prefix prefix() const {
    return {to_address(Family::kIpv6, first), static_cast<uint8_t>(length)};
  }
  [[nodiscard]] constexpr bool contains(AddressBits address) const {
    return address >= first && address <= last_address(first, length);
  }
  [[nodiscard]] constexpr AddressBits inner(AddressBits address) const {
    return address << length >> 96 << 96;
  }
};

inline constexpr std::array kIpv4Carriers{
    Ipv4Carrier{AddressBits{0xffff} << 32, 96},   // IPv4-mapped, RFC 4291 §2.5.5.2
    Ipv4Carrier{AddressBits{0x2002} << 112, 16},  // 6to4, RFC 3056 §2
};

// The IPv4 address inside it, if it carries one.
inline IpAddress without_carrier(const IpAddress& address) {
  for (const Ipv4Carrier& carrier : kIpv4Carriers) {
    if (address.is_v4() || !carrier.contains(to_bits(address))) continue;
    return to_address(Family::kIpv4, carrier.inner(to_bits(address)));
  }
  return address;
}

}  // namespace gslb::geo
