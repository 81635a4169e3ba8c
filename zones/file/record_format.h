#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "zones/wire/record.h"

namespace gslb::zones {

// A piece of record data, by how it is written.
enum class Field : uint8_t {
  kNone,
  kU8,
  kU16,
  kU32,
  kPeriod,
  kTimestamp,
  kAlgorithm,  // This and the next four are numbers that may be given by mnemonic.
  kDigestType,
  kCertificateType,
  kNotifyScheme,
  kType,
  kIpv4,
  kIpv6,
  kEui48,
  kEui64,
  kLocator64,
  kName,
  kTarget,  // A name that may be in quotes.
  kString,  // Up to 255 octets, after their count.
  kTag,     // The same, without quotes or escapes.
  kSalt,
  kBase32,
  // Each of the rest runs to the end of the data.
  kOptionalString,
  kStrings,
  kText,
  kQuotedText,
  kHex,
  kBase64,
  kOptionalBase64,
  kTypeBitmap,
  kNsap,
  kServices,
  kPrefixList,
  kLocation,
  kServiceParameters,
  kIpsecGateway,
  kAmtRelay,
  kHostIdentity,
};

struct RecordFormat {
  std::string_view mnemonic;
  uint16_t type;
  std::array<Field, 9> fields;  // None when only the generic form can be used.
  std::string_view usage;       // For messages.
};

// A mnemonic in either letter case, or the generic TYPE123.
std::optional<RecordType> parse_record_type(std::string_view text);

// Null for a type that we do not know.
const RecordFormat* format_of(RecordType type);

}  // namespace gslb::zones
