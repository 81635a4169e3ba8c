#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "geo/address_bits.h"

namespace gslb {

// Gives each address of one family a value, and the widest prefix around it that shares the value.
//
// An address is read as 32-bit words. The first word is searched for among sorted range starts,
// behind an index of its top 16 bits. A word inside which the value changes leads to a list of its
// own for the next word. So a range costs eight bytes in either family.
class RangeTable {
 public:
  static constexpr uint32_t kMaxValue = INT32_MAX;

  // `value` holds from `first` until the next range. Packed, as there are millions while compiling.
  struct [[gnu::packed, gnu::aligned(4)]] Range {
    AddressBits first;
    uint32_t value;
  };
  struct Match {
    uint32_t value;
    int scope;
  };

  RangeTable() = default;
  // `ranges` ascend from address 0, and neighbours differ in value.
  explicit RangeTable(std::span<const Range> ranges);

  [[nodiscard]] Match find(AddressBits address) const noexcept;
  // These start loading what find() will read: the index, and then the ranges that it leads to.
  void prefetch_index(AddressBits address) const noexcept;
  void prefetch(AddressBits address) const noexcept;

 private:
  struct Entry {
    uint32_t first;
    uint32_t value;  // Above kMaxValue: where the list for the next word is.
  };

  [[nodiscard]] Match search(AddressBits address) const noexcept;
  uint32_t add_list(std::span<const Range> ranges, int word, uint32_t value_before);

  // Each list is a header whose `value` is the number of entries, the entries, and then the header
  // of the next list. Headers have a `first` of 0, which is what follows the last word of a list.
  std::vector<Entry> entries_;
  std::vector<uint32_t> index_;  // The entry that holds the start of each /16, then the last one.
  // For each /16, its packed Match if all of it has the same. Most do, and this is small enough to
  // stay in the processor's cache.
  std::vector<uint16_t> uniform_;
};

}  // namespace gslb
