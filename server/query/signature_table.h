#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "base/hash.h"
#include "zones/node.h"

namespace gslb::query {

// The RRSIG records of one name's RRsets, in one block of memory that copies share.
class SignatureTable {
 public:
  struct Entry {
    uint64_t content = 0;     // A hash of what was signed and by which keys.
    zones::RdataList rrsigs;  // Empty when there is no such entry.
  };

  // A steered set's key is its fingerprint; this is that of any other.
  static constexpr uint64_t key_of(zones::RecordType type) {
    return mix(static_cast<uint64_t>(type));
  }

  SignatureTable() = default;
  explicit SignatureTable(const std::map<uint64_t, Entry>& by_key);

  [[nodiscard]] Entry find(uint64_t key) const noexcept {
    if (block_ == nullptr) return {};
    const Slot slot = slot_at(probe(key));
    return slot.offset == 0 ? Entry() : entry_at(slot.offset);
  }
  [[nodiscard]] std::map<uint64_t, Entry> entries() const;

  // Starts to fetch the first slots, which are all that most tables have.
  void prefetch() const noexcept {
    if (block_ == nullptr) return;
    constexpr size_t kLine = 64;
    for (size_t line = 0; line < 4; ++line) __builtin_prefetch(block_.get() + line * kLine);
  }

 private:
  struct [[gnu::packed]] Slot {
    uint64_t key;
    uint32_t offset;  // Of an EntryHeader; 0 when the slot is vacant.
  };
  struct [[gnu::packed]] EntryHeader {
    uint64_t content;
    uint32_t size;  // Of the RdataList that follows.
  };

  [[nodiscard]] Slot slot_at(size_t position) const noexcept {
    return zones::unpack<Slot>(&block_[position * sizeof(Slot)]);
  }
  [[nodiscard]] Entry entry_at(uint32_t offset) const noexcept {
    const auto header = zones::unpack<EntryHeader>(&block_[offset]);
    return {header.content, zones::RdataList({&block_[offset + sizeof header], header.size})};
  }
  // The slot that holds `key`, or else the vacant one where it belongs.
  [[nodiscard]] size_t probe(uint64_t key) const noexcept {
    for (size_t at = key & mask_;; at = (at + 1) & mask_) {
      const Slot slot = slot_at(at);
      if (slot.key == key || slot.offset == 0) return at;
    }
  }

  std::shared_ptr<const uint8_t[]> block_;  // The slots, never full, and then the entries.
  size_t mask_ = 0;
};

}  // namespace gslb::query
