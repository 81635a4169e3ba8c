#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/hash.h"
#include "zones/packed.h"
#include "zones/wire/wire.h"

namespace gslb::zones {

// A hash map from names, or their leading labels, to 32-bit values. Keys are compared exactly, so
// callers fold them. It takes two allocations however many keys it holds.
class NameIndex {
 public:
  // Stays valid as the index grows.
  using Entry = uint32_t;

  struct Insertion {
    Entry entry;
    bool is_new;
  };

  // A key that is already present keeps its value.
  Insertion insert(Bytes key, uint32_t value);
  [[nodiscard]] std::optional<uint32_t> find(Bytes key) const noexcept {
    const Entry entry = slots_[probe(key, hash_key(key))].entry;
    return entry == kVacant ? std::nullopt : std::optional(value(entry));
  }
  // Where find() will read first.
  [[nodiscard]] const void* likely_slot(Bytes key) const noexcept {
    return &slots_[hash_key(key) & (slots_.size() - 1)];
  }

  [[nodiscard]] Bytes key(Entry entry) const noexcept {
    return Bytes(entries_).subspan(entry + kKeyOffset, entries_[entry + kKeyOffset - 1]);
  }
  [[nodiscard]] uint32_t value(Entry entry) const noexcept {
    return unpack<uint32_t>(&entries_[entry]);
  }
  void set_value(Entry entry, uint32_t value) noexcept;

  // In the order of insertion.
  template <typename Visit>
  void for_each(Visit visit) const {
    for (Entry entry = 0; entry < entries_.size(); entry += kKeyOffset + key(entry).size()) {
      visit(entry);
    }
  }

  [[nodiscard]] size_t size() const noexcept { return count_; }
  [[nodiscard]] size_t memory_size() const noexcept {
    return entries_.size() + slots_.size() * sizeof(Slot);
  }

  // Unkeyed, which is safe because only the operator's names are ever inserted.
  static uint32_t hash_key(Bytes key) noexcept {
    return key.size() >= sizeof(uint64_t)   ? hash_words<uint64_t>(key)
           : key.size() >= sizeof(uint32_t) ? hash_words<uint32_t>(key)
                                            : stable_hash(to_chars(key));
  }

 private:
  static constexpr Entry kVacant = UINT32_MAX;
  static constexpr size_t kKeyOffset = sizeof(uint32_t) + 1;

  struct Slot {
    uint32_t hash = 0;
    Entry entry = kVacant;
  };

  // The last word overlaps the one before, so as not to read past the key.
  template <typename Word>
  static uint64_t hash_words(Bytes key) noexcept {
    const size_t last = key.size() - sizeof(Word);
    uint64_t hash = key.size();
    for (size_t at = 0; at < last; at += sizeof(Word)) hash = mix(hash ^ unpack<Word>(&key[at]));
    return mix(hash ^ unpack<Word>(&key[last]));
  }

  // The slot that holds `wanted`, or else the vacant one where it belongs.
  [[nodiscard]] size_t probe(Bytes wanted, uint32_t hash) const noexcept {
    const size_t mask = slots_.size() - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
      const Slot& slot = slots_[at];
      if (slot.entry == kVacant) return at;
      if (slot.hash == hash && to_chars(key(slot.entry)) == to_chars(wanted)) return at;
    }
  }
  void grow();

  std::vector<uint8_t> entries_;                    // Each is a value, a key's size and the key.
  std::vector<Slot> slots_ = std::vector<Slot>(4);  // A power of two, never full.
  size_t count_ = 0;
};

}  // namespace gslb::zones
