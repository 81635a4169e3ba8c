#include "server/query/signature_table.h"

#include <algorithm>
#include <bit>

namespace gslb::query {

SignatureTable::SignatureTable(const std::map<uint64_t, Entry>& by_key)
    : mask_(std::bit_ceil(2 * by_key.size() + 1) - 1) {
  size_t offset = (mask_ + 1) * sizeof(Slot);
  size_t size = offset;
  for (const auto& [key, entry] : by_key)
    size += sizeof(EntryHeader) + entry.rrsigs.packed().size();
  const std::shared_ptr<uint8_t[]> block = std::make_unique<uint8_t[]>(size);
  block_ = block;

  for (const auto& [key, entry] : by_key) {
    const zones::Bytes rrsigs = entry.rrsigs.packed();
    const Slot slot{key, static_cast<uint32_t>(offset)};
    const EntryHeader header{entry.content, static_cast<uint32_t>(rrsigs.size())};
    std::memcpy(&block[probe(key) * sizeof slot], &slot, sizeof slot);
    std::memcpy(&block[offset], &header, sizeof header);
    std::ranges::copy(rrsigs, &block[offset + sizeof header]);
    offset += sizeof header + rrsigs.size();
  }
}

std::map<uint64_t, SignatureTable::Entry> SignatureTable::entries() const {
  std::map<uint64_t, Entry> by_key;
  for (size_t at = 0; block_ != nullptr && at <= mask_; ++at) {
    const Slot slot = slot_at(at);
    if (slot.offset != 0) by_key[uint64_t{slot.key}] = entry_at(slot.offset);
  }
  return by_key;
}

}  // namespace gslb::query
