#pragma once

#include <cstdint>

#include "server/query/fixed_list.h"
#include "zones/name.h"
#include "zones/wire.h"

namespace gslb {

// Writes names with pointers to earlier ones (RFC 1035 §4.1.4). Only names spelled alike are
// matched, so record data keeps its letter case. The bytes of every name must outlive it.
class NameCompressor {
 public:
  // Notes the name of a question that follows the header.
  explicit NameCompressor(NameView question) noexcept;

  void write(NameView name, WireWriter& writer) noexcept;
  // For when the writer is rewound.
  void forget_from(size_t offset) noexcept;

 private:
  // The labels of the longest question, and as many again. Later names are written out in full.
  static constexpr size_t kMaxRemembered = 256;

  struct Written {
    const uint8_t* wire;
    uint16_t size;
    uint16_t offset;
  };

  void remember(NameView name, size_t offset) noexcept;

  FixedList<Written, kMaxRemembered> written_;  // In order of offset.
};

}  // namespace gslb
