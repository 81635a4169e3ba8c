#pragma once

#include <array>
#include <atomic>
#include <cstddef>

#include "server/net/counter.h"

namespace gslb::net {

// A fixed queue from one thread to one other, which makes neither wait.
template <typename T, size_t kCapacity>
class Ring {
 public:
  // Loses `item` if the ring is full.
  void offer(const T& item) noexcept {
    const size_t written = written_.load(std::memory_order_relaxed);
    if (written - read_.load(std::memory_order_acquire) == kCapacity) return;
    items_[written % kCapacity] = item;
    written_.store(written + 1, std::memory_order_release);
  }

  template <typename Visit>
  void drain(const Visit& visit) {
    const size_t written = written_.load(std::memory_order_acquire);
    for (size_t i = read_.load(std::memory_order_relaxed); i != written; ++i) {
      visit(items_[i % kCapacity]);
    }
    read_.store(written, std::memory_order_release);
  }

 private:
  alignas(kCacheLineSize) std::atomic<size_t> written_{0};
  alignas(kCacheLineSize) std::atomic<size_t> read_{0};
  std::array<T, kCapacity> items_{};
};

}  // namespace gslb::net
