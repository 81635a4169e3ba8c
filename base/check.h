#pragma once

namespace gslb {

[[noreturn]] void check_failed(const char* condition, const char* file, int line) noexcept;

}  // namespace gslb

// For broken invariants only: bad input yields an error value. Active in every build type.
#define CHECK(condition) \
  ((condition) ? static_cast<void>(0) : ::gslb::check_failed(#condition, __FILE__, __LINE__))
