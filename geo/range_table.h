#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "geo/address_bits.h"
#include "geo/shared_array.h"

namespace gslb::geo {

// Gives each address of one family a value, and the widest prefix around it that shares the value.
//
// An address is read as 32-bit words. The first word is searched for among sorted range starts,
// behind an index of its top 16 bits, or of fewer in a small table. A word inside which the value
// changes leads to a list of its own for the next word. So a range costs eight bytes in either
// family. Copies share their memory.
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

  // Calls `visit(first, last, value)` for ascending ranges that together cover every address.
  // Neighbours may have the same value.
  template <typename Visit>
  void for_each_range(const Visit& visit) const {
    visit_list(index_[0] - 1, 0, 96, visit);
  }
  [[nodiscard]] size_t memory_size() const noexcept {
    return entries_.memory_size() + index_.memory_size() + uniform_.memory_size();
  }

 private:
  static constexpr uint32_t kListFlag = kMaxValue + 1;

  struct Entry {
    uint32_t first;
    uint32_t value;  // With kListFlag: where the list for the next word is.
  };

  static uint32_t add_list(std::span<const Range> ranges, int word, uint32_t value_before,
                           std::vector<Entry>& entries);
  void add_index(uint32_t header);
  [[nodiscard]] uint32_t slot_of(AddressBits address) const noexcept;
  [[nodiscard]] Match search(AddressBits address) const noexcept;

  // The list is for the word that comes after `prefix` and before the last `low_bits`.
  template <typename Visit>
  void visit_list(uint32_t header, AddressBits prefix, int low_bits, const Visit& visit) const {
    const AddressBits step = AddressBits{1} << low_bits;
    for (uint32_t at = header + 1; at <= header + entries_[header].value; ++at) {
      const Entry entry = entries_[at];
      const AddressBits first = prefix | entry.first * step;
      if (entry.value <= kMaxValue) {
        visit(first, prefix | (entries_[at + 1].first - 1) * step | (step - 1), entry.value);
      } else {
        visit_list(entry.value - kListFlag, first, low_bits - 32, visit);
      }
    }
  }

  // Each list is a header whose `value` is the number of entries, the entries, and then the header
  // of the next list. Headers have a `first` of 0, which is what follows the last word of a list.
  SharedArray<Entry> entries_;
  SharedArray<uint32_t> index_;  // The entry that holds the start of each slot, then the last one.
  // For each slot, its packed Match if all of it has the same. Most do, and this is small enough to
  // stay in the processor's cache.
  SharedArray<uint16_t> uniform_;
  int slot_shift_ = 0;  // The bits of the first word that the index leaves out.
};

}  // namespace gslb::geo
