#include "server/query/name_compressor.h"

#include <cstring>

namespace gslb::query {

void NameCompressor::write_other(zones::NameView name, zones::WireWriter& writer) noexcept {
  if (written_.empty()) remember_question();
  for (; !name.is_root(); name = name.parent()) {
    const uint8_t* wire = name.wire().data();
    for (const Written& earlier : written_) {
      if (earlier.size != name.size()) continue;
      if (earlier.wire != wire && std::memcmp(earlier.wire, wire, earlier.size) != 0) continue;
      writer.u16(kPointerMark | earlier.offset);
      return;
    }
    remember(name, writer.size());
    writer.put(name.labels_before(name.parent().size()));
  }
  writer.put(name.wire());
}

void NameCompressor::forget_from(size_t offset) noexcept {
  while (!written_.empty() && written_.back().offset >= offset) written_.drop_last();
}

void NameCompressor::remember_question() noexcept {
  for (zones::NameView name = question_; !name.is_root(); name = name.parent()) {
    remember(name, kHeaderSize + question_.size() - name.size());
  }
}

void NameCompressor::remember(zones::NameView name, size_t offset) noexcept {
  if (written_.full() || offset > kLastReachableOffset) return;
  written_.add(
      {name.wire().data(), static_cast<uint16_t>(name.size()), static_cast<uint16_t>(offset)});
}

}  // namespace gslb::query
