#pragma once

#include <atomic>
#include <memory>
#include <utility>

namespace gslb::net {

// Carries the latest value from one thread to another, without a lock. A value that has not been
// collected by the time of the next is dropped, on the sender's thread.
template <typename T>
class Mailbox {
 public:
  Mailbox() = default;
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;
  ~Mailbox() { exchange(nullptr); }

  void put(T value) { exchange(new T(std::move(value))); }

  // Overwrites `current` if there is anything newer. Otherwise it costs one load.
  void collect(T& current) {
    if (waiting_.load() != nullptr) current = std::move(*exchange(nullptr));
  }

 private:
  std::unique_ptr<T> exchange(T* next) { return std::unique_ptr<T>(waiting_.exchange(next)); }

  std::atomic<T*> waiting_{nullptr};
};

}  // namespace gslb::net
