#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "zones/wire.h"

namespace gslb {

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
  [[nodiscard]] std::optional<uint32_t> find(Bytes key) const noexcept;

  [[nodiscard]] Bytes key(Entry entry) const noexcept;
  [[nodiscard]] uint32_t value(Entry entry) const noexcept;
  void set_value(Entry entry, uint32_t value) noexcept;

  // In the order of insertion.
  template <typename Visit>
  void for_each(Visit visit) const {
    for (Entry entry = 0; entry < entries_.size(); entry += kKeyOffset + key(entry).size()) {
      visit(entry);
    }
  }

  [[nodiscard]] size_t memory_size() const noexcept {
    return entries_.size() + slots_.size() * sizeof(Slot);
  }

 private:
  static constexpr Entry kVacant = UINT32_MAX;
  static constexpr size_t kKeyOffset = sizeof(uint32_t) + 1;

  struct Slot {
    uint32_t hash = 0;
    Entry entry = kVacant;
  };

  // The slot that holds `wanted`, or else the vacant one where it belongs.
  [[nodiscard]] size_t probe(Bytes wanted, uint32_t hash) const noexcept;
  void grow();

  std::vector<uint8_t> entries_;                    // Each is a value, a key's size and the key.
  std::vector<Slot> slots_ = std::vector<Slot>(4);  // A power of two, at most half of them taken.
  size_t count_ = 0;
};

}  // namespace gslb
