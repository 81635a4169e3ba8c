#include "server/query/edns.h"

#include "zones/packed.h"
#include "zones/wire/client_subnet.h"

namespace gslb::query {
namespace {

constexpr uint16_t kNsidOption = 3;
constexpr uint16_t kCookieOption = 10;
constexpr uint16_t kExtendedErrorOption = 15;

constexpr uint32_t kFlagDnssecOk = 0x8000;
constexpr uint32_t kFlagCompactOk = 0x4000;

constexpr size_t kBareOptSize = 11;
constexpr size_t kOptionHeaderSize = 4;
constexpr uint16_t kExtendedErrorSize = 2;

constexpr size_t kLargestOptSize = kBareOptSize + 4 * kOptionHeaderSize + Catalog::kMaxNsidSize +
                                   zones::subnet_value_size(128) + sizeof(Cookie) +
                                   kExtendedErrorSize;
static_assert(kHeaderSize + zones::kMaxNameSize + 4 + kLargestOptSize <= kMinUdpReplySize,
              "no reply has to give up its question or an option");

bool read_options(zones::Bytes options, Edns& edns) noexcept {
  bool sound = true;
  int subnets = 0;
  int cookies = 0;
  for (zones::WireReader reader(options); !reader.at_end();) {
    const uint16_t code = reader.u16();
    const zones::Bytes value = reader.sized();
    if (!reader.ok()) return false;

    if (code == zones::kSubnetOption) {
      edns.subnet.reset();
      sound = ++subnets == 1 && zones::read_subnet(value, edns.subnet) && sound;
    } else if (code == kCookieOption && ++cookies == 1) {
      if (is_cookie_size(value.size())) edns.cookie = value;
      sound = sound && !edns.cookie.empty();
    } else if (code == kNsidOption) {
      edns.wants_nsid = true;
    }
  }
  return sound;
}

}  // namespace

Rcode read_opt(uint16_t udp_size, uint32_t ttl, zones::Bytes options, Edns& edns) noexcept {
  edns.udp_size = udp_size;
  edns.dnssec_ok = (ttl & kFlagDnssecOk) != 0;
  edns.compact_ok = (ttl & kFlagCompactOk) != 0;
  const bool sound = read_options(options, edns);
  const uint8_t version = ttl >> 16;
  if (version != 0) return Rcode::kBadVers;
  return sound ? Rcode::kNoError : Rcode::kFormErr;
}

ReplyOpt::ReplyOpt(const Catalog& catalog, const Query& query, const Reply& reply) noexcept
    : catalog_(catalog), query_(query), reply_(reply) {
  if (!query.edns) return;
  const Edns& edns = *query.edns;
  if (edns.wants_nsid) nsid_ = zones::to_bytes(catalog.nsid);
  size_ = kBareOptSize;
  if (!nsid_.empty()) size_ += kOptionHeaderSize + nsid_.size();
  if (edns.subnet) size_ += kOptionHeaderSize + zones::subnet_value_size(edns.subnet->length);
  if (edns.cookie_status != CookieStatus::kAbsent) size_ += kOptionHeaderSize + sizeof(Cookie);
  if (reply.extended_error) size_ += kOptionHeaderSize + kExtendedErrorSize;
}

void ReplyOpt::write(std::span<uint8_t> buffer) const noexcept {
  if (!query_.edns) return;
  const Edns& edns = *query_.edns;
  constexpr uint8_t kRootOwner = 0;
  const uint32_t upper_rcode_bits = static_cast<uint8_t>(reply_.rcode) >> 4;
  zones::WireWriter writer(buffer);
  writer.numbers(kRootOwner, static_cast<uint16_t>(zones::RecordType::kOpt),
                 uint16_t{kMaxUdpReplySize},
                 upper_rcode_bits << 24 | (edns.dnssec_ok ? kFlagDnssecOk : 0) |
                     (reply_.compact_ok ? kFlagCompactOk : 0),
                 static_cast<uint16_t>(size_ - kBareOptSize));
  if (!nsid_.empty()) {
    writer.u16(kNsidOption);
    writer.sized(nsid_);
  }
  if (edns.subnet) zones::write_subnet(*edns.subnet, reply_.scope, writer);
  if (edns.cookie_status != CookieStatus::kAbsent) {
    writer.u16(kCookieOption);
    writer.sized(cookie(edns));
  }
  if (reply_.extended_error) {
    writer.numbers(kExtendedErrorOption, kExtendedErrorSize,
                   static_cast<uint16_t>(*reply_.extended_error));
  }
  CHECK(writer.ok() && writer.size() == size_);
}

Cookie ReplyOpt::cookie(const Edns& edns) const noexcept {
  if (edns.cookie_status == CookieStatus::kValid) return zones::unpack<Cookie>(edns.cookie.data());
  return make_cookie(catalog_.cookie_secrets.front(), edns.cookie, query_.source, query_.now);
}

}  // namespace gslb::query
