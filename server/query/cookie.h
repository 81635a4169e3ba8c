#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "base/ip.h"
#include "base/time.h"
#include "server/query/catalog.h"
#include "server/query/query.h"
#include "zones/wire/wire.h"

// DNS cookies (RFC 7873), in the form that different makes of server can share (RFC 9018).
namespace gslb::query {

inline constexpr size_t kClientCookieSize = 8;

// A client cookie followed by our server cookie.
using Cookie = std::array<uint8_t, 24>;

// RFC 7873 §5.2.2.
constexpr bool is_cookie_size(size_t size) {
  return size == kClientCookieSize || (size >= 16 && size <= 40);
}

// `received` is an option's value of a valid size, of which only the client cookie is used.
Cookie make_cookie(const CookieSecret& secret, zones::Bytes received, const IpAddress& client,
                   Time now) noexcept;

CookieStatus check_cookie(std::span<const CookieSecret> secrets, zones::Bytes received,
                          const IpAddress& client, Time now) noexcept;

}  // namespace gslb::query
