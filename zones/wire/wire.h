#pragma once

#include <endian.h>

#include <concepts>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

// Bounds are checked here and nowhere else. Numbers are in network order.
namespace gslb::zones {

using Bytes = std::span<const uint8_t>;

inline Bytes to_bytes(std::string_view text) noexcept {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}
inline std::string_view to_chars(Bytes bytes) noexcept {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

constexpr uint8_t swap_network_order(uint8_t value) noexcept { return value; }
inline uint16_t swap_network_order(uint16_t value) noexcept { return htobe16(value); }
inline uint32_t swap_network_order(uint32_t value) noexcept { return htobe32(value); }

// Failure is sticky: read a group of fields, then check ok() before using them.
class WireReader {
 public:
  explicit WireReader(Bytes wire) noexcept : at_(wire.data()), end_(at_ + wire.size()) {}

  Bytes take(size_t count) noexcept {
    if (!has(count)) return {};
    at_ += count;
    return {at_ - count, count};
  }

  // Each at the width of its type, for the price of one check. A failure leaves them as they were.
  template <std::unsigned_integral... Numbers>
  void numbers(Numbers&... values) noexcept {
    if (has((sizeof values + ...))) (load(values), ...);
  }
  uint8_t u8() noexcept { return number<uint8_t>(); }
  uint16_t u16() noexcept { return number<uint16_t>(); }
  uint32_t u32() noexcept { return number<uint32_t>(); }
  // A 16-bit length, and then that many bytes.
  Bytes sized() noexcept { return take(u16()); }

  void fail() noexcept {
    ok_ = false;
    at_ = end_;
  }

  [[nodiscard]] bool ok() const noexcept { return ok_; }
  // Also true after a failure, so that loops end.
  [[nodiscard]] bool at_end() const noexcept { return at_ == end_; }
  [[nodiscard]] Bytes rest() const noexcept { return {at_, end_}; }

 private:
  bool has(size_t count) noexcept {
    if (count <= rest().size()) [[likely]]
      return true;
    fail();
    return false;
  }

  template <typename Number>
  Number number() noexcept {
    Number value = 0;
    numbers(value);
    return value;
  }

  template <typename Number>
  void load(Number& value) noexcept {
    std::memcpy(&value, at_, sizeof value);
    value = swap_network_order(value);
    at_ += sizeof value;
  }

  const uint8_t* at_;
  const uint8_t* end_;
  bool ok_ = true;
};

// Failure is sticky until rewind(): write a group of fields, then check ok().
class WireWriter {
 public:
  explicit WireWriter(std::span<uint8_t> buffer) noexcept : buffer_(buffer) {}

  void put(Bytes bytes) noexcept {
    const size_t at = size_;
    if (claim(bytes.size()) && !bytes.empty())
      std::memcpy(&buffer_[at], bytes.data(), bytes.size());
  }

  // Each at the width of its type, for the price of one check.
  template <std::unsigned_integral... Numbers>
  void numbers(Numbers... values) noexcept {
    const size_t start = size_;
    if (!claim((sizeof values + ...))) return;
    uint8_t* at = &buffer_[start];
    ((at = store(values, at)), ...);
  }
  void u8(uint8_t value) noexcept { numbers(value); }
  void u16(uint16_t value) noexcept { numbers(value); }
  void u32(uint32_t value) noexcept { numbers(value); }

  // A 16-bit length, and then the bytes.
  void sized(Bytes bytes) noexcept {
    u16(static_cast<uint16_t>(bytes.size()));
    put(bytes);
  }
  // As sized(), for whatever `write_content` writes.
  template <typename WriteContent>
  void sized_by(WriteContent write_content) noexcept {
    size_ += sizeof(uint16_t);
    const size_t start = size_;
    write_content();
    if (ok()) store(static_cast<uint16_t>(size_ - start), &buffer_[start - sizeof(uint16_t)]);
  }

  // Goes to a size that is within the buffer, and forgets any failure.
  void rewind(size_t size) noexcept { size_ = size; }

  [[nodiscard]] bool ok() const noexcept { return size_ <= buffer_.size(); }
  // After a failure, the size that the buffer would have needed.
  [[nodiscard]] size_t size() const noexcept { return size_; }
  [[nodiscard]] Bytes written() const noexcept { return buffer_.first(ok() ? size_ : 0); }

 private:
  bool claim(size_t count) noexcept {
    size_ += count;
    return ok();
  }

  template <typename Number>
  static uint8_t* store(Number value, uint8_t* at) noexcept {
    value = swap_network_order(value);
    std::memcpy(at, &value, sizeof value);
    return at + sizeof value;
  }

  std::span<uint8_t> buffer_;
  size_t size_ = 0;
};

}  // namespace gslb::zones
