#include "zones/name_index.h"

#include <functional>
#include <string_view>
#include <utility>

#include "zones/packed.h"

namespace gslb {
namespace {

// Unkeyed, which is safe because only the operator's names are ever inserted.
uint32_t hash_key(Bytes key) noexcept { return std::hash<std::string_view>()(to_chars(key)); }

}  // namespace

NameIndex::Insertion NameIndex::insert(Bytes key, uint32_t value) {
  if (2 * (count_ + 1) > slots_.size()) grow();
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

std::optional<uint32_t> NameIndex::find(Bytes key) const noexcept {
  const Entry entry = slots_[probe(key, hash_key(key))].entry;
  if (entry == kVacant) return std::nullopt;
  return value(entry);
}

Bytes NameIndex::key(Entry entry) const noexcept {
  return Bytes(entries_).subspan(entry + kKeyOffset, entries_[entry + kKeyOffset - 1]);
}

uint32_t NameIndex::value(Entry entry) const noexcept { return unpack<uint32_t>(&entries_[entry]); }

void NameIndex::set_value(Entry entry, uint32_t value) noexcept {
  std::memcpy(&entries_[entry], &value, sizeof value);
}

size_t NameIndex::probe(Bytes wanted, uint32_t hash) const noexcept {
  const size_t mask = slots_.size() - 1;
  for (size_t at = hash & mask;; at = (at + 1) & mask) {
    const Slot& slot = slots_[at];
    if (slot.entry == kVacant) return at;
    if (slot.hash == hash && to_chars(key(slot.entry)) == to_chars(wanted)) return at;
  }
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

}  // namespace gslb
