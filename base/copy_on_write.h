#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <vector>

// Values whose copies cost little, and share all that neither has changed since. Each copy belongs
// to one thread at a time, but copies of one value may be on any threads.
namespace gslb {

template <typename T>
class CopyOnWrite {
 public:
  CopyOnWrite() : value_(std::make_shared<T>()) {}
  CopyOnWrite(T value) : value_(std::make_shared<T>(std::move(value))) {}
  // `shared` must have come from share().
  static CopyOnWrite sharing(const std::shared_ptr<const T>& shared) {
    return CopyOnWrite(std::const_pointer_cast<T>(shared));
  }

  const T& operator*() const noexcept { return *value_; }
  const T* operator->() const noexcept { return value_.get(); }
  [[nodiscard]] std::shared_ptr<const T> share() const { return value_; }

  T& edit() {
    // Counting through a copy orders our writes after the reads of whoever let go last.
    const bool is_shared = std::shared_ptr(value_).use_count() > 2;
    if (is_shared) value_ = std::make_shared<T>(*value_);
    return *value_;
  }

 private:
  explicit CopyOnWrite(std::shared_ptr<T> value) : value_(std::move(value)) {}

  std::shared_ptr<T> value_;
};

// A vector that is copied on write a chunk at a time.
template <typename T>
class ChunkedVector {
 public:
  [[nodiscard]] size_t size() const noexcept { return size_; }

  const T& operator[](size_t index) const noexcept {
    return (*chunks_[index / kChunkSize])[index % kChunkSize];
  }

  // Grows to hold `index`.
  T& edit(size_t index) {
    size_ = std::max(size_, index + 1);
    while (chunks_.size() * kChunkSize < size_) chunks_.emplace_back();
    return chunks_[index / kChunkSize].edit()[index % kChunkSize];
  }

  // Visits each index whose value may differ from that in `other`, or that only one of them has.
  template <typename Visit>
  void for_each_unshared(const ChunkedVector& other, Visit visit) const {
    const size_t end = std::max(size_, other.size_);
    for (size_t chunk = 0; chunk * kChunkSize < end; ++chunk) {
      const bool in_both = chunk < std::min(chunks_.size(), other.chunks_.size());
      if (in_both && &*chunks_[chunk] == &*other.chunks_[chunk]) continue;
      const size_t first = chunk * kChunkSize;
      for (size_t index = first; index < std::min(first + kChunkSize, end); ++index) visit(index);
    }
  }

 private:
  static constexpr size_t kChunkSize = 128;

  std::vector<CopyOnWrite<std::array<T, kChunkSize>>> chunks_;
  size_t size_ = 0;
};

}  // namespace gslb
