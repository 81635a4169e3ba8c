#include "base/ip.h"

#include <arpa/inet.h>
#include <netinet/in.h>

#include <algorithm>

#include "base/text.h"

namespace gslb {
namespace {

constexpr int to_af(Family family) { return family == Family::kIpv4 ? AF_INET : AF_INET6; }

constexpr uint64_t leading_ones(int count) {
  if (count <= 0) return 0;
  return count >= 64 ? ~uint64_t{0} : ~uint64_t{0} << (64 - count);
}

}  // namespace

IpAddress::IpAddress(Family family, std::span<const uint8_t> leading) noexcept : family_(family) {
  CHECK(leading.size() <= bytes().size());
  std::ranges::copy(leading, bytes_.begin());
}

IpAddress IpAddress::from_bits(Family family, uint64_t high, uint64_t low) noexcept {
  IpAddress address;
  address.family_ = family;
  const std::array<uint64_t, 2> words{htobe64(address.is_v4() ? high & leading_ones(32) : high),
                                      htobe64(address.is_v4() ? 0 : low)};
  std::memcpy(address.bytes_.data(), words.data(), sizeof words);
  return address;
}

Result<IpAddress> IpAddress::parse(std::string_view text) {
  IpAddress address;
  address.family_ = text.find(':') == std::string_view::npos ? Family::kIpv4 : Family::kIpv6;
  if (text.find('\0') != std::string_view::npos ||
      inet_pton(to_af(address.family_), std::string(text).c_str(), address.bytes_.data()) != 1) {
    return failure("\"{}\" is not an IPv4 or IPv6 address", text);
  }
  return address;
}

bool IpAddress::is_loopback() const noexcept {
  const IpAddress plain = unmapped();
  return plain.is_v4() ? plain.bytes_[0] == 127 : high() == 0 && low() == 1;
}

IpAddress IpAddress::masked(int length) const noexcept {
  return from_bits(family_, high() & leading_ones(length), low() & leading_ones(length - 64));
}

std::string IpAddress::to_string() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(to_af(family_), bytes_.data(), text.data(), text.size());
}

Result<Prefix> Prefix::parse(std::string_view text) {
  const size_t slash = text.find('/');
  const auto address = IpAddress::parse(text.substr(0, slash));
  if (!address) return failure("\"{}\" is not a network such as 10.1.0.0/16", text);

  const uint64_t bits = address_bits(address->family());
  const auto length =
      slash == std::string_view::npos ? bits : parse_unsigned(text.substr(slash + 1));
  if (!length || *length > bits) return failure("\"{}\" needs a length from 0 to {}", text, bits);

  const Prefix prefix{address->masked(static_cast<int>(*length)), static_cast<uint8_t>(*length)};
  if (prefix.address != *address) {
    return failure("\"{}\" has bits set past its length; did you mean \"{}\"?", text,
                   prefix.to_string());
  }
  return prefix;
}

std::string Prefix::to_string() const { return fmt::format("{}/{}", address.to_string(), length); }

Result<SocketAddress> SocketAddress::parse(std::string_view text,
                                           std::optional<uint16_t> default_port) {
  std::string_view host = text;
  std::optional<uint64_t> port = default_port;
  const size_t colon = text.rfind(':');
  if (colon != std::string_view::npos &&
      (colon == text.find(':') || text.substr(0, colon).ends_with(']'))) {
    host = text.substr(0, colon);
    port = parse_unsigned(text.substr(colon + 1));
  }
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);

  const auto ip = IpAddress::parse(host);
  if (!ip) return failure("\"{}\" is not an address such as 127.0.0.1:53 or [::1]:53", text);
  if (!port || *port == 0 || *port > UINT16_MAX) {
    return failure("\"{}\" needs a port from 1 to 65535, as in \"{}\"", text,
                   SocketAddress{*ip, default_port.value_or(8053)}.to_string());
  }
  return SocketAddress{*ip, static_cast<uint16_t>(*port)};
}

SocketAddress SocketAddress::from_sockaddr(const sockaddr* address) noexcept {
  if (address->sa_family == AF_INET) {
    const auto* v4 = reinterpret_cast<const sockaddr_in*>(address);
    return {IpAddress::from_bits(Family::kIpv4, uint64_t{ntohl(v4->sin_addr.s_addr)} << 32),
            ntohs(v4->sin_port)};
  }
  const auto* v6 = reinterpret_cast<const sockaddr_in6*>(address);
  return {IpAddress(Family::kIpv6, v6->sin6_addr.s6_addr), ntohs(v6->sin6_port)};
}

socklen_t SocketAddress::to_sockaddr(sockaddr_storage& storage) const noexcept {
  if (ip.is_v4()) {
    sockaddr_in v4{.sin_family = AF_INET, .sin_port = htons(port)};
    std::memcpy(&v4.sin_addr, ip.bytes().data(), sizeof v4.sin_addr);
    std::memcpy(&storage, &v4, sizeof v4);
    return sizeof v4;
  }
  sockaddr_in6 v6{.sin6_family = AF_INET6, .sin6_port = htons(port)};
  std::ranges::copy(ip.bytes(), v6.sin6_addr.s6_addr);
  std::memcpy(&storage, &v6, sizeof v6);
  return sizeof v6;
}

std::string SocketAddress::to_string() const {
  return ip.is_v4() ? fmt::format("{}:{}", ip.to_string(), port)
                    : fmt::format("[{}]:{}", ip.to_string(), port);
}

bool is_out_of_reach(const IpAddress& address) {
  static const std::array kNetworks{*Prefix::parse("169.254.0.0/16"), *Prefix::parse("224.0.0.0/3"),
                                    *Prefix::parse("fe80::/10"), *Prefix::parse("ff00::/8")};
  const IpAddress plain = address.unmapped();
  return plain.is_unspecified() ||
         std::ranges::any_of(kNetworks, [&](const Prefix& one) { return one.contains(plain); });
}

}  // namespace gslb
