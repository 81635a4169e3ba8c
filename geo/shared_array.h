#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace gslb::geo {

// An immutable array whose copies share the items. Reading it takes no more loads than a vector.
template <typename T>
class SharedArray {
 public:
  SharedArray() = default;
  // The items stay at their addresses.
  explicit SharedArray(std::vector<T> items)
      : owner_(std::make_shared<const std::vector<T>>(std::move(items))), items_(*owner_) {}

  [[nodiscard]] const T& operator[](size_t position) const noexcept { return items_[position]; }
  [[nodiscard]] size_t size() const noexcept { return items_.size(); }
  [[nodiscard]] size_t memory_size() const noexcept { return items_.size_bytes(); }

 private:
  std::shared_ptr<const std::vector<T>> owner_;
  std::span<const T> items_;
};

}  // namespace gslb::geo
