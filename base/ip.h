#pragma once

#include <endian.h>
#include <sys/socket.h>

#include <array>
#include <compare>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"

namespace gslb {

enum class Family : uint8_t { kIpv4, kIpv6 };

inline constexpr std::array kFamilies{Family::kIpv4, Family::kIpv6};

constexpr int address_bits(Family family) { return family == Family::kIpv4 ? 32 : 128; }
constexpr std::string_view to_string(Family family) {
  return family == Family::kIpv4 ? "IPv4" : "IPv6";
}

class IpAddress {
 public:
  // 0.0.0.0
  IpAddress() = default;
  // From the leading bytes in network order; those not given are zero.
  IpAddress(Family family, std::span<const uint8_t> leading) noexcept;
  // From the value of high() and low().
  static IpAddress from_bits(Family family, uint64_t high, uint64_t low = 0) noexcept;
  // Only the standard forms: "1.2.3" and "0x7f.1" are errors.
  static Result<IpAddress> parse(std::string_view text);

  [[nodiscard]] Family family() const noexcept { return family_; }
  [[nodiscard]] bool is_v4() const noexcept { return family_ == Family::kIpv4; }
  [[nodiscard]] bool is_unspecified() const noexcept { return (high() | low()) == 0; }
  [[nodiscard]] bool is_loopback() const noexcept;
  [[nodiscard]] bool is_v4_mapped() const noexcept { return high() == 0 && low() >> 32 == 0xffff; }

  // 4 or 16 bytes.
  [[nodiscard]] std::span<const uint8_t> bytes() const noexcept {
    return {bytes_.data(), is_v4() ? size_t{4} : size_t{16}};
  }
  // The address as a left-aligned 128-bit number: an IPv4 address is the top half of high().
  [[nodiscard]] uint64_t high() const noexcept { return word(0); }
  [[nodiscard]] uint64_t low() const noexcept { return word(8); }

  // With all but the first `length` bits cleared.
  [[nodiscard]] IpAddress masked(int length) const noexcept;
  // ::ffff:a.b.c.d as a.b.c.d; any other address as it is.
  [[nodiscard]] IpAddress unmapped() const noexcept {
    return is_v4_mapped() ? IpAddress(Family::kIpv4, std::span(bytes_).subspan(12)) : *this;
  }

  [[nodiscard]] std::string to_string() const;

  auto operator<=>(const IpAddress&) const = default;

 private:
  [[nodiscard]] uint64_t word(size_t offset) const noexcept {
    uint64_t big_endian = 0;
    std::memcpy(&big_endian, &bytes_[offset], sizeof big_endian);
    return be64toh(big_endian);
  }

  Family family_ = Family::kIpv4;
  std::array<uint8_t, 16> bytes_{};
};

// No bit of `address` is set past `length`.
struct Prefix {
  IpAddress address;
  uint8_t length = 0;

  // "10.1.0.0/16"; a bare address is a prefix of full length.
  static Result<Prefix> parse(std::string_view text);

  [[nodiscard]] bool contains(const IpAddress& other) const noexcept {
    return other.masked(length) == address;
  }
  [[nodiscard]] bool contains(const Prefix& other) const noexcept {
    return other.length >= length && contains(other.address);
  }
  [[nodiscard]] std::string to_string() const;

  auto operator<=>(const Prefix&) const = default;
};

struct SocketAddress {
  IpAddress ip;
  uint16_t port = 0;

  // "127.0.0.1:53" or "[::1]:53". The port may be left out when there is a default.
  static Result<SocketAddress> parse(std::string_view text,
                                     std::optional<uint16_t> default_port = std::nullopt);
  // `address` must be AF_INET or AF_INET6.
  static SocketAddress from_sockaddr(const sockaddr* address) noexcept;

  // Returns the length of what it stored.
  socklen_t to_sockaddr(sockaddr_storage& storage) const noexcept;
  [[nodiscard]] std::string to_string() const;

  auto operator<=>(const SocketAddress&) const = default;
};

// Unspecified, link-local or multicast, so that no client could be sent there. Link-local addresses
// are also where a cloud keeps its credentials, which no probe should ask for.
bool is_out_of_reach(const IpAddress& address);

}  // namespace gslb
