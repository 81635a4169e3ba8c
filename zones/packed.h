#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

#include "zones/wire/wire.h"

// Structures laid end to end in a block of bytes that we wrote ourselves, and so trust.
namespace gslb::zones {

// Steps through items that lie end to end. `Packing` gives the `first` of them and its `size`.
template <typename Packing>
class PackedRange {
 public:
  class Iterator {
   public:
    explicit Iterator(const uint8_t* at) noexcept : at_(at) {}
    auto operator*() const noexcept { return Packing::first(at_); }
    void operator++() noexcept { at_ += Packing::size(at_); }
    bool operator==(const Iterator&) const = default;

   private:
    const uint8_t* at_;
  };

  PackedRange() = default;
  explicit PackedRange(Bytes packed) noexcept : packed_(packed) {}

  [[nodiscard]] Iterator begin() const noexcept { return Iterator(packed_.data()); }
  [[nodiscard]] Iterator end() const noexcept { return Iterator(packed_.data() + packed_.size()); }
  [[nodiscard]] Bytes packed() const noexcept { return packed_; }
  [[nodiscard]] bool empty() const noexcept { return packed_.empty(); }
  [[nodiscard]] auto front() const noexcept { return *begin(); }
  [[nodiscard]] size_t count() const noexcept {
    size_t items = 0;
    for (Iterator at = begin(); at != end(); ++at) ++items;
    return items;
  }

 private:
  Bytes packed_;
};

// Packed structures are not aligned, so they are copied in and out.
template <typename Plain>
Plain unpack(const uint8_t* at) noexcept {
  Plain value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

template <typename Plain>
void pack(const Plain& value, std::vector<uint8_t>& out) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(&value);
  out.insert(out.end(), bytes, bytes + sizeof value);
}

}  // namespace gslb::zones
