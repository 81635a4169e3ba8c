#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "base/ip.h"
#include "zones/wire/wire.h"

// The EDNS Client Subnet option (RFC 7871 §6).
namespace gslb::zones {

inline constexpr uint16_t kSubnetOption = 8;
// IANA's address family numbers.
inline constexpr uint16_t kIanaIpv4 = 1;
inline constexpr uint16_t kIanaIpv6 = 2;

constexpr size_t octets_for(size_t bits) { return (bits + 7) / 8; }
// Without the option's code and length.
constexpr size_t subnet_value_size(size_t bits) { return 4 + octets_for(bits); }

// The whole option.
inline void write_subnet(const Prefix& subnet, uint8_t scope, WireWriter& writer) noexcept {
  writer.numbers(kSubnetOption, static_cast<uint16_t>(subnet_value_size(subnet.length)),
                 subnet.address.is_v4() ? kIanaIpv4 : kIanaIpv6, subnet.length, scope);
  writer.put(subnet.address.bytes().first(octets_for(subnet.length)));
}

// From the option's value in a query. False if it is malformed.
inline bool read_subnet(Bytes value, std::optional<Prefix>& subnet) noexcept {
  WireReader reader(value);
  uint16_t family_number = 0;
  uint8_t length = 0;
  uint8_t scope = 0;
  reader.numbers(family_number, length, scope);
  if (!reader.ok() || scope != 0) return false;
  if (family_number != kIanaIpv4 && family_number != kIanaIpv6) return false;

  const Family family = family_number == kIanaIpv4 ? Family::kIpv4 : Family::kIpv6;
  const Bytes address = reader.rest();
  if (length > address_bits(family) || address.size() != octets_for(length)) return false;
  const bool has_stray_bits = length % 8 != 0 && (address.back() & (0xff >> length % 8)) != 0;
  if (has_stray_bits) return false;
  subnet.emplace().length = length;
  std::construct_at(&subnet->address, family, address);
  return true;
}

// From all the options of a reply; 0 if it is not among them.
inline uint8_t scope_among(Bytes options) noexcept {
  for (WireReader reader(options); reader.ok() && !reader.at_end();) {
    const uint16_t code = reader.u16();
    WireReader option(reader.sized());
    option.take(3);  // The family and the source length.
    if (code == kSubnetOption) return option.u8();
  }
  return 0;
}

}  // namespace gslb::zones
