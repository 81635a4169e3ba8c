#include "geo/range_table.h"

#include <algorithm>
#include <bit>

#include "base/check.h"

namespace gslb::geo {
namespace {

constexpr size_t kMaxIndexSlots = 1 << 16;
constexpr size_t kIndexSlotsPerEntry = 8;  // So that most slots lie within one range.
constexpr int kScopeBits = 5;
constexpr uint16_t kMixed = UINT16_MAX;

constexpr uint32_t word_of(AddressBits address, int word) {
  return static_cast<uint32_t>(address >> (96 - 32 * word));
}

// The length of the shortest prefix of `word` that lies within [first, end). An `end` of 0 is 2^32.
constexpr int scope_within(uint32_t word, uint32_t first, uint32_t end) {
  const int clear_of_start = first == 0 ? 0 : std::countl_zero(word ^ (first - 1)) + 1;
  const int clear_of_end = end == 0 ? 0 : std::countl_zero(word ^ end) + 1;
  return std::max(clear_of_start, clear_of_end);
}

}  // namespace

RangeTable::RangeTable(std::span<const Range> ranges) {
  CHECK(!ranges.empty() && ranges.front().first == 0);
  std::vector<Entry> entries;
  // Room that is never written costs nothing, while malloc keeps what a vector has outgrown.
  entries.reserve(2 * ranges.size());
  const uint32_t header = add_list(ranges, 0, ranges.front().value, entries);
  entries.push_back({});
  entries.shrink_to_fit();
  entries_ = SharedArray(std::move(entries));
  add_index(header);
}

// `header` is that of the list for the first word.
void RangeTable::add_index(uint32_t header) {
  const uint32_t count = entries_[header].value;
  const size_t slots = std::min(kMaxIndexSlots, std::bit_ceil(count * kIndexSlotsPerEntry));
  const int bits = std::countr_zero(slots);
  slot_shift_ = 32 - bits;

  const uint32_t last = header + count;
  std::vector<uint32_t> index(slots + 1, last);
  for (uint32_t slot = 0, entry = header + 1; slot < slots; ++slot) {
    while (entry < last && entries_[entry + 1].first <= slot << slot_shift_) ++entry;
    index[slot] = entry;
  }
  index_ = SharedArray(std::move(index));

  std::vector<uint16_t> uniform(slots);
  for (uint32_t slot = 0; slot < slots; ++slot) {
    const Match match = search(AddressBits{slot << slot_shift_} << 96);
    const bool packs = match.scope <= bits && match.value < kMixed >> kScopeBits;
    uniform[slot] = packs ? match.value << kScopeBits | match.scope : kMixed;
  }
  uniform_ = SharedArray(std::move(uniform));
}

// `ranges` agree in all the words before `word`. Returns the position of the list's header.
uint32_t RangeTable::add_list(std::span<const Range> ranges, int word, uint32_t value_before,
                              std::vector<Entry>& entries) {
  std::vector<Entry> list;
  list.reserve(ranges.size() + 2);
  list.push_back({0, value_before});
  const auto start_at = [&list](uint32_t first, uint32_t value) {
    if (list.back().first == first) list.pop_back();
    list.push_back({first, value});
  };
  while (!ranges.empty()) {
    const uint32_t first = word_of(ranges.front().first, word);
    size_t count = 1;
    while (count < ranges.size() && word_of(ranges[count].first, word) == first) ++count;
    const Range last = ranges[count - 1];

    if (last.first << (32 * word) << 32 == 0) {
      start_at(first, last.value);
    } else {
      start_at(first, kListFlag | add_list(ranges.first(count), word + 1, value_before, entries));
      if (first != UINT32_MAX) start_at(first + 1, last.value);
    }
    value_before = last.value;
    ranges = ranges.subspan(count);
  }

  const auto header = static_cast<uint32_t>(entries.size());
  entries.push_back({0, static_cast<uint32_t>(list.size())});
  entries.insert(entries.end(), list.begin(), list.end());
  return header;
}

uint32_t RangeTable::slot_of(AddressBits address) const noexcept {
  return word_of(address, 0) >> slot_shift_;
}

void RangeTable::prefetch_index(AddressBits address) const noexcept {
  const uint32_t slot = slot_of(address);
  __builtin_prefetch(&uniform_[slot]);
  __builtin_prefetch(&index_[slot]);
}

void RangeTable::prefetch(AddressBits address) const noexcept {
  const uint32_t slot = slot_of(address);
  if (uniform_[slot] != kMixed) return;
  const uint32_t first = index_[slot];
  const uint32_t count = index_[slot + 1] - first;
  // Ranges are spread about evenly, so the search will end near here.
  const uint64_t into_slot = word_of(address, 0) - (slot << slot_shift_);
  __builtin_prefetch(&entries_[first + (count * into_slot >> slot_shift_)]);
  for (const uint32_t quarter : {1, 2, 3})
    __builtin_prefetch(&entries_[first + count * quarter / 4]);
}

RangeTable::Match RangeTable::find(AddressBits address) const noexcept {
  const uint16_t packed = uniform_[slot_of(address)];
  if (packed == kMixed) return search(address);
  return {static_cast<uint32_t>(packed >> kScopeBits), packed & ((1 << kScopeBits) - 1)};
}

RangeTable::Match RangeTable::search(AddressBits address) const noexcept {
  const uint32_t slot = slot_of(address);
  const Entry* entry = &entries_[index_[slot]];
  uint32_t count = index_[slot + 1] - index_[slot] + 1;
  for (int bits_read = 0;; bits_read += 32, address <<= 32) {
    const uint32_t word = word_of(address, 0);
    // Written so that it compiles to a conditional move: the branch would be a coin toss.
    while (count > 1) {
      const uint32_t half = count / 2;
      entry += entry[half].first <= word ? half : 0;
      count -= half;
    }
    if (entry->value <= kMaxValue) {
      return {entry->value, bits_read + scope_within(word, entry[0].first, entry[1].first)};
    }
    const Entry* header = &entries_[entry->value - kListFlag];
    count = header->value;
    entry = header + 1;
  }
}

}  // namespace gslb::geo
