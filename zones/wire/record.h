#pragma once

#include <cstdint>
#include <string>

#include "zones/wire/name.h"
#include "zones/wire/wire.h"

namespace gslb::zones {

// Any 16-bit value is a type; these are the ones that get special treatment.
enum class RecordType : uint16_t {
  kA = 1,
  kNs = 2,
  kMd = 3,
  kMf = 4,
  kCname = 5,
  kSoa = 6,
  kMb = 7,
  kMg = 8,
  kMr = 9,
  kPtr = 12,
  kMinfo = 14,
  kMx = 15,
  kTxt = 16,
  kRp = 17,
  kAfsdb = 18,
  kRt = 21,
  kSig = 24,
  kKey = 25,
  kPx = 26,
  kAaaa = 28,
  kNxt = 30,
  kSrv = 33,
  kNaptr = 35,
  kKx = 36,
  kA6 = 38,
  kDname = 39,
  kOpt = 41,
  kDs = 43,
  kRrsig = 46,
  kNsec = 47,
  kDnskey = 48,
  kNsec3 = 50,
  kNsec3Param = 51,
  kCds = 59,
  kCdnskey = 60,
  kSvcb = 64,
  kHttps = 65,
  kNxname = 128,
  kTkey = 249,
  kTsig = 250,
  kIxfr = 251,
  kAxfr = 252,
  kMailb = 253,
  kMaila = 254,
  kAny = 255,
};

inline constexpr uint16_t kClassIn = 1;

// The mnemonic, or "TYPE123".
std::string to_string(RecordType type);

// A record of class IN whose bytes are held elsewhere.
struct Record {
  NameView owner;
  RecordType type{};
  uint32_t ttl = 0;
  Bytes rdata;  // In uncompressed wire form.
};

}  // namespace gslb::zones
