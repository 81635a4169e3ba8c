#include "zones/file/record_format.h"

#include <algorithm>

#include "base/text.h"
#include "zones/file/field_reader.h"

namespace gslb::zones {
namespace {

using enum Field;

constexpr std::string_view kTextUsage = R"("TEXT"...)";
constexpr std::string_view kDigestUsage = "KEY-TAG ALGORITHM DIGEST-TYPE HEX";
constexpr std::string_view kKeyUsage = "FLAGS PROTOCOL ALGORITHM BASE64";
constexpr std::string_view kAssociationUsage = "USAGE SELECTOR MATCHING-TYPE HEX";
constexpr std::string_view kBindingUsage = "PRIORITY TARGET KEY=VALUE...";
constexpr std::array kSignatureFields{kType,      kAlgorithm, kU8,   kU32,   kTimestamp,
                                      kTimestamp, kU16,       kName, kBase64};
constexpr std::string_view kSignatureUsage =
    "TYPE ALGORITHM LABELS TTL EXPIRATION INCEPTION KEY-TAG SIGNER BASE64";

// Searched in order, so the commonest come first.
constexpr RecordFormat kFormats[] = {
    {"A", 1, {kIpv4}, "IPV4-ADDRESS"},
    {"AAAA", 28, {kIpv6}, "IPV6-ADDRESS"},
    {"CNAME", 5, {kName}, "NAME"},
    {"TXT", 16, {kStrings}, kTextUsage},
    {"NS", 2, {kName}, "HOST"},
    {"MX", 15, {kU16, kName}, "PREFERENCE HOST"},
    {"PTR", 12, {kName}, "NAME"},
    {"SRV", 33, {kU16, kU16, kU16, kName}, "PRIORITY WEIGHT PORT HOST"},
    {"SOA",
     6,
     {kName, kName, kU32, kPeriod, kPeriod, kPeriod, kPeriod},
     "PRIMARY MAILBOX SERIAL REFRESH RETRY EXPIRE MINIMUM"},
    {"DS", 43, {kU16, kAlgorithm, kDigestType, kHex}, kDigestUsage},
    {"CAA", 257, {kU8, kTag, kText}, R"(FLAGS TAG "VALUE")"},
    {"HTTPS", 65, {kU16, kTarget, kServiceParameters}, kBindingUsage},
    {"SVCB", 64, {kU16, kTarget, kServiceParameters}, kBindingUsage},

    {"MD", 3, {kName}, "HOST"},
    {"MF", 4, {kName}, "HOST"},
    {"MB", 7, {kName}, "HOST"},
    {"MG", 8, {kName}, "MAILBOX"},
    {"MR", 9, {kName}, "MAILBOX"},
    {"NULL", 10},
    {"WKS", 11, {kIpv4, kServices}, "IPV4-ADDRESS PROTOCOL SERVICE..."},
    {"HINFO", 13, {kString, kString}, R"("CPU" "OS")"},
    {"MINFO", 14, {kName, kName}, "MAILBOX MAILBOX"},
    {"RP", 17, {kName, kName}, "MAILBOX NAME"},
    {"AFSDB", 18, {kU16, kName}, "SUBTYPE HOST"},
    {"X25", 19, {kString}, "ADDRESS"},
    {"ISDN", 20, {kString, kOptionalString}, "ADDRESS [SUBADDRESS]"},
    {"RT", 21, {kU16, kName}, "PREFERENCE HOST"},
    {"NSAP", 22, {kNsap}, "0xHEX"},
    {"NSAP-PTR", 23, {kName}, "NAME"},
    {"SIG", 24, kSignatureFields, kSignatureUsage},
    {"KEY", 25, {kU16, kU8, kAlgorithm, kOptionalBase64}, kKeyUsage},
    {"PX", 26, {kU16, kName, kName}, "PREFERENCE MAP822 MAPX400"},
    {"GPOS", 27, {kString, kString, kString}, "LONGITUDE LATITUDE ALTITUDE"},
    {"LOC", 29, {kLocation}, "D [M [S]] N|S D [M [S]] E|W ALTITUDE [SIZE [HORIZONTAL [VERTICAL]]]"},
    {"NXT", 30},
    {"EID", 31, {kHex}, "HEX"},
    {"NIMLOC", 32, {kHex}, "HEX"},
    {"ATMA", 34},
    {"NAPTR",
     35,
     {kU16, kU16, kString, kString, kString, kName},
     R"(ORDER PREFERENCE "FLAGS" "SERVICE" "REGEXP" REPLACEMENT)"},
    {"KX", 36, {kU16, kName}, "PREFERENCE HOST"},
    {"CERT", 37, {kCertificateType, kU16, kAlgorithm, kBase64}, "TYPE KEY-TAG ALGORITHM BASE64"},
    {"A6", 38},
    {"DNAME", 39, {kName}, "NAME"},
    {"SINK", 40, {kU8, kU8, kU8, kOptionalBase64}, "MEANING CODING SUBCODING BASE64"},
    {"APL", 42, {kPrefixList}, "[!]FAMILY:ADDRESS/LENGTH..."},
    {"SSHFP", 44, {kU8, kU8, kHex}, "ALGORITHM FINGERPRINT-TYPE HEX"},
    {"IPSECKEY", 45, {kU8, kIpsecGateway}, "PRECEDENCE GATEWAY-TYPE ALGORITHM GATEWAY BASE64"},
    {"RRSIG", 46, kSignatureFields, kSignatureUsage},
    {"NSEC", 47, {kName, kTypeBitmap}, "NEXT-NAME TYPE..."},
    {"DNSKEY", 48, {kU16, kU8, kAlgorithm, kBase64}, kKeyUsage},
    {"DHCID", 49, {kBase64}, "BASE64"},
    {"NSEC3",
     50,
     {kU8, kU8, kU16, kSalt, kBase32, kTypeBitmap},
     "ALGORITHM FLAGS ITERATIONS SALT NEXT-HASH TYPE..."},
    {"NSEC3PARAM", 51, {kU8, kU8, kU16, kSalt}, "ALGORITHM FLAGS ITERATIONS SALT"},
    {"TLSA", 52, {kU8, kU8, kU8, kHex}, kAssociationUsage},
    {"SMIMEA", 53, {kU8, kU8, kU8, kHex}, kAssociationUsage},
    {"HIP", 55, {kHostIdentity}, "ALGORITHM HEX BASE64 SERVER..."},
    {"NINFO", 56, {kStrings}, kTextUsage},
    {"RKEY", 57, {kU16, kU8, kAlgorithm, kBase64}, kKeyUsage},
    {"TALINK", 58, {kName, kName}, "PREVIOUS NEXT"},
    {"CDS", 59, {kU16, kAlgorithm, kDigestType, kHex}, kDigestUsage},
    {"CDNSKEY", 60, {kU16, kU8, kAlgorithm, kBase64}, kKeyUsage},
    {"OPENPGPKEY", 61, {kBase64}, "BASE64"},
    {"CSYNC", 62, {kU32, kU16, kTypeBitmap}, "SERIAL FLAGS TYPE..."},
    {"ZONEMD", 63, {kU32, kU8, kU8, kHex}, "SERIAL SCHEME ALGORITHM HEX"},
    {"DSYNC", 66, {kType, kNotifyScheme, kU16, kName}, "TYPE SCHEME PORT HOST"},
    {"HHIT", 67, {kBase64}, "BASE64"},
    {"BRID", 68, {kBase64}, "BASE64"},
    {"SPF", 99, {kStrings}, kTextUsage},
    {"NID", 104, {kU16, kLocator64}, "PREFERENCE NODE-ID"},
    {"L32", 105, {kU16, kIpv4}, "PREFERENCE LOCATOR"},
    {"L64", 106, {kU16, kLocator64}, "PREFERENCE LOCATOR"},
    {"LP", 107, {kU16, kName}, "PREFERENCE NAME"},
    {"EUI48", 108, {kEui48}, "XX-XX-XX-XX-XX-XX"},
    {"EUI64", 109, {kEui64}, "XX-XX-XX-XX-XX-XX-XX-XX"},
    {"URI", 256, {kU16, kU16, kQuotedText}, R"(PRIORITY WEIGHT "TARGET")"},
    {"AVC", 258, {kStrings}, kTextUsage},
    {"DOA",
     259,
     {kU32, kU32, kU8, kString, kBase64},
     R"(ENTERPRISE TYPE LOCATION "MEDIA-TYPE" BASE64)"},
    {"AMTRELAY", 260, {kU8, kAmtRelay}, "PRECEDENCE DISCOVERY RELAY-TYPE RELAY"},
    {"RESINFO", 261, {kStrings}, kTextUsage},
    {"WALLET", 262, {kStrings}, kTextUsage},
    {"TA", 32768, {kU16, kAlgorithm, kDigestType, kHex}, kDigestUsage},
    {"DLV", 32769, {kU16, kAlgorithm, kDigestType, kHex}, kDigestUsage},
};

}  // namespace

std::optional<RecordType> parse_record_type(std::string_view text) {
  for (const RecordFormat& format : kFormats) {
    if (equal_ignoring_case(text, format.mnemonic)) return RecordType{format.type};
  }
  const auto number = parse_numbered(text, "TYPE");
  return number ? std::optional(RecordType{*number}) : std::nullopt;
}

const RecordFormat* format_of(RecordType type) {
  const auto* format =
      std::ranges::find(kFormats, static_cast<uint16_t>(type), &RecordFormat::type);
  return format == std::end(kFormats) ? nullptr : format;
}

}  // namespace gslb::zones
