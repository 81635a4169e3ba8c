#include "zones/name_index.h"

#include <utility>

namespace gslb::zones {
NameIndex::Insertion NameIndex::insert(Bytes key, uint32_t value) {
  if (8 * (count_ + 1) > 5 * slots_.size()) grow();
  const uint32_t hash = hash_key(key);
  Slot& slot = slots_[probe(key, hash)];
  if (slot.entry != kVacant) return {slot.entry, false};

  slot = {hash, static_cast<Entry>(entries_.size())};
  ++count_;
  pack(value, entries_);
  entries_.push_back(key.size());
  entries_.insert(entries_.end(), key.begin(), key.end());
  return {slot.entry, true};
}

void NameIndex::set_value(Entry entry, uint32_t value) noexcept {
  std::memcpy(&entries_[entry], &value, sizeof value);
}

void NameIndex::grow() {
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
  const size_t mask = slots_.size() - 1;
  for (const Slot& slot : old) {
    if (slot.entry == kVacant) continue;
    size_t at = slot.hash & mask;
    while (slots_[at].entry != kVacant) at = (at + 1) & mask;
    slots_[at] = slot;
  }
}

}  // namespace gslb::zones
