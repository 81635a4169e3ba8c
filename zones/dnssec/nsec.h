#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "zones/zone.h"

namespace gslb::zones {

// The NSEC record of compact denial (RFC 9824), which speaks of its own name and no other. So a
// resolver can infer nothing from it about the rest of the zone.
class CompactNsec {
 public:
  // `name` is folded, and `match` is where it leads in `zone`, or else names the cut that it is.
  // `more_types` are those that the name has besides its node's.
  CompactNsec(const Zone& zone, NameView name, const Match& match,
              std::span<const RecordType> more_types) noexcept;

  [[nodiscard]] RdataList rdatas() const noexcept { return RdataList(Bytes(packed_).first(size_)); }

 private:
  // A number, a length and 32 octets of bits for each window (RFC 4034 §4.1.2).
  static constexpr size_t kLargestBitmap = size_t{256} * 34;

  size_t size_;
  std::array<uint8_t, sizeof(RdataPacking::Header) + kMaxNameSize + kLargestBitmap> packed_;
};

}  // namespace gslb::zones
