#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/ip.h"
#include "zones/wire/name.h"
#include "zones/wire/record.h"
#include "zones/wire/wire.h"

// The little that a nameserver must know of what is inside record data.
namespace gslb::zones {

// Where the domain names are.
struct RdataLayout {
  uint8_t offset = 0;         // Octets before the first name.
  uint8_t names = 0;          // They follow one another.
  bool may_compress = false;  // Only in the types of RFC 1035 (RFC 3597 §4).
};

constexpr RdataLayout layout_of(RecordType type) noexcept {
  using enum RecordType;
  switch (type) {
    case kNs:
    case kMd:
    case kMf:
    case kCname:
    case kMb:
    case kMg:
    case kMr:
    case kPtr:
      return {.names = 1, .may_compress = true};
    case kSoa:
    case kMinfo:
      return {.names = 2, .may_compress = true};
    case kMx:
      return {.offset = 2, .names = 1, .may_compress = true};
    case kDname:
      return {.names = 1};
    case kRp:
      return {.names = 2};
    case kAfsdb:
    case kRt:
    case kKx:
    case kSvcb:
    case kHttps:
      return {.offset = 2, .names = 1};
    case kSrv:
      return {.offset = 6, .names = 1};
    default:
      return {};
  }
}

constexpr RecordType address_type(Family family) noexcept {
  return family == Family::kIpv4 ? RecordType::kA : RecordType::kAaaa;
}

constexpr bool is_binding(RecordType type) noexcept {
  return type == RecordType::kSvcb || type == RecordType::kHttps;
}

// Whether the parts that we read are sound. The functions below need data that passes.
bool is_well_formed(RecordType type, Bytes rdata) noexcept;

// The first name in the data of a type that has one.
NameView target_of(RecordType type, Bytes rdata) noexcept;

// With its names folded: equal for duplicates, and sorting in canonical order (RFC 4034 §6).
std::string canonical_rdata(RecordType type, Bytes rdata);

struct SoaNumbers {
  uint32_t serial;
  uint32_t minimum;
};
SoaNumbers soa_numbers(Bytes rdata) noexcept;

// The data of an SVCB or HTTPS record (RFC 9460 §2.2).
struct ServiceBinding {
  explicit ServiceBinding(Bytes rdata) noexcept;

  static constexpr uint16_t hint_key(Family family) { return family == Family::kIpv4 ? 4 : 6; }

  // Whether it is in ServiceMode and clients will connect to `owner`'s own addresses.
  [[nodiscard]] bool points_at(NameView owner) const noexcept {
    return priority != 0 && (target.is_root() || target == owner);
  }
  [[nodiscard]] bool has_hint(Family family) const noexcept;
  [[nodiscard]] bool has_address_hints() const noexcept {
    return has_hint(Family::kIpv4) || has_hint(Family::kIpv6);
  }

  uint16_t priority = 0;
  NameView target;
  Bytes parameters;  // Each is a 16-bit key and a sized value, in order of key.
};

}  // namespace gslb::zones
