#pragma once

#include <array>
#include <cstddef>
#include <limits>

namespace gslb::geo {

inline constexpr size_t kFewValues = 16;

// The value that a sort would put at `rank`. It is found by counting, which compiles to vector
// instructions: sorting would take a third of a build in missed branches. `Count` is an integer as
// wide as `T`.
template <typename Count, typename T>
T value_at_rank(const std::array<T, kFewValues>& values, Count rank) {
  std::array<Count, kFewValues> lower{};
  for (const T other : values) {
    for (size_t at = 0; at < kFewValues; ++at) lower[at] += other < values[at] ? 1 : 0;
  }
  constexpr T kLowest = std::numeric_limits<T>::lowest();
  std::array<T, kFewValues> no_higher{};
  for (size_t at = 0; at < kFewValues; ++at) {
    const T value = values[at];
    no_higher[at] = lower[at] <= rank ? value : kLowest;
  }
  T found = kLowest;
  for (const T value : no_higher) found = value > found ? value : found;
  return found;
}

}  // namespace gslb::geo
