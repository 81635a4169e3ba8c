#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace gslb::net {

inline constexpr size_t kCacheLineSize = 64;

// Written by one thread and read by any. With a single writer, adding needs no locked instruction.
class Counter {
 public:
  void add(uint64_t amount = 1) noexcept {
    value_.store(value() + amount, std::memory_order_relaxed);
  }
  [[nodiscard]] uint64_t value() const noexcept { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<uint64_t> value_{0};
};

}  // namespace gslb::net
