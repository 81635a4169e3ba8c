#include "server/query/cookie.h"

#include <sodium/crypto_shorthash_siphash24.h>
#include <sodium/utils.h>

namespace gslb::query {
namespace {

constexpr uint8_t kCookieVersion = 1;
// The client cookie, the version, three reserved octets and the timestamp.
constexpr size_t kHashedSize = 16;

// RFC 9018 §4.3.
constexpr auto kCookieLifetime = 1h;
constexpr auto kCookieRenewalAge = 30min;
constexpr auto kCookieClockSkew = 5min;

using CookieHash = std::array<uint8_t, crypto_shorthash_siphash24_BYTES>;

CookieHash hash_cookie(const CookieSecret& secret, zones::Bytes fields,
                       const IpAddress& client) noexcept {
  std::array<uint8_t, kHashedSize + 16> buffer;
  zones::WireWriter input(buffer);
  input.put(fields);
  input.put(client.bytes());
  CookieHash hash;
  crypto_shorthash_siphash24(hash.data(), buffer.data(), input.size(), secret.data());
  return hash;
}

uint32_t cookie_timestamp(Time now) noexcept {
  return std::chrono::floor<std::chrono::seconds>(now).time_since_epoch().count();
}

}  // namespace

Cookie make_cookie(const CookieSecret& secret, zones::Bytes received, const IpAddress& client,
                   Time now) noexcept {
  Cookie cookie;
  zones::WireWriter writer(cookie);
  writer.put(received.first(kClientCookieSize));
  writer.u32(kCookieVersion << 24);
  writer.u32(cookie_timestamp(now));
  writer.put(hash_cookie(secret, writer.written(), client));
  return cookie;
}

CookieStatus check_cookie(std::span<const CookieSecret> secrets, zones::Bytes received,
                          const IpAddress& client, Time now) noexcept {
  if (received.size() == kClientCookieSize) return CookieStatus::kClientOnly;
  if (received.size() != sizeof(Cookie)) return CookieStatus::kInvalid;

  zones::WireReader reader(received.subspan(kClientCookieSize));
  const uint32_t version = reader.u32() >> 24;
  // Serial number arithmetic, so that the timestamp may wrap (RFC 1982).
  const std::chrono::seconds age(static_cast<int32_t>(cookie_timestamp(now) - reader.u32()));
  if (version != kCookieVersion || age > kCookieLifetime || age < -kCookieClockSkew) {
    return CookieStatus::kInvalid;
  }

  for (const CookieSecret& secret : secrets) {
    const CookieHash hash = hash_cookie(secret, received.first(kHashedSize), client);
    if (sodium_memcmp(hash.data(), reader.rest().data(), hash.size()) != 0) continue;
    const bool is_fresh = &secret == &secrets.front() && age <= kCookieRenewalAge;
    return is_fresh ? CookieStatus::kValid : CookieStatus::kDueForRenewal;
  }
  return CookieStatus::kInvalid;
}

}  // namespace gslb::query
