#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

// Bounds are checked here and nowhere else. Numbers are in network order.
namespace gslb {

using Bytes = std::span<const uint8_t>;

inline Bytes to_bytes(std::string_view text) noexcept {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}
inline std::string_view to_chars(Bytes bytes) noexcept {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Failure is sticky: read a group of fields, then check ok() before using them.
class WireReader {
 public:
  explicit WireReader(Bytes wire) noexcept : rest_(wire) {}

  Bytes take(size_t count) noexcept {
    if (count > rest_.size()) {
      fail();
      return {};
    }
    const Bytes taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }

  uint8_t u8() noexcept {
    const Bytes bytes = take(1);
    return bytes.empty() ? 0 : bytes[0];
  }
  uint16_t u16() noexcept {
    const Bytes bytes = take(2);
    return bytes.empty() ? 0 : static_cast<uint16_t>(bytes[0] << 8 | bytes[1]);
  }
  uint32_t u32() noexcept {
    const uint32_t high = u16();
    return high << 16 | u16();
  }
  // A 16-bit length, and then that many bytes.
  Bytes sized() noexcept { return take(u16()); }

  void fail() noexcept {
    ok_ = false;
    rest_ = {};
  }

  [[nodiscard]] bool ok() const noexcept { return ok_; }
  // Also true after a failure, so that loops end.
  [[nodiscard]] bool at_end() const noexcept { return rest_.empty(); }
  [[nodiscard]] Bytes rest() const noexcept { return rest_; }

 private:
  Bytes rest_;
  bool ok_ = true;
};

// Failure is sticky until rewind(): write a group of fields, then check ok().
class WireWriter {
 public:
  explicit WireWriter(std::span<uint8_t> buffer) noexcept : buffer_(buffer) {}

  void put(Bytes bytes) noexcept {
    ok_ = ok_ && bytes.size() <= buffer_.size() - size_;
    if (!ok_ || bytes.empty()) return;
    std::memcpy(&buffer_[size_], bytes.data(), bytes.size());
    size_ += bytes.size();
  }

  void u8(uint8_t value) noexcept { put({&value, 1}); }
  void u16(uint16_t value) noexcept {
    const uint8_t bytes[] = {static_cast<uint8_t>(value >> 8), static_cast<uint8_t>(value)};
    put(bytes);
  }
  void u32(uint32_t value) noexcept {
    const uint8_t bytes[] = {static_cast<uint8_t>(value >> 24), static_cast<uint8_t>(value >> 16),
                             static_cast<uint8_t>(value >> 8), static_cast<uint8_t>(value)};
    put(bytes);
  }
  // A 16-bit length, and then the bytes.
  void sized(Bytes bytes) noexcept {
    u16(static_cast<uint16_t>(bytes.size()));
    put(bytes);
  }

  // As sized(), for whatever `write_content` writes.
  template <typename WriteContent>
  void sized_by(WriteContent write_content) noexcept {
    u16(0);
    const size_t start = size_;
    write_content();
    if (ok_) WireWriter(buffer_.subspan(start - 2)).u16(static_cast<uint16_t>(size_ - start));
  }

  // Goes back to an earlier size(), and forgets any failure since.
  void rewind(size_t size) noexcept {
    size_ = size;
    ok_ = true;
  }

  [[nodiscard]] bool ok() const noexcept { return ok_; }
  [[nodiscard]] size_t size() const noexcept { return size_; }
  [[nodiscard]] Bytes written() const noexcept { return buffer_.first(size_); }

 private:
  std::span<uint8_t> buffer_;
  size_t size_ = 0;
  bool ok_ = true;
};

}  // namespace gslb
