#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace gslb::query {

// Why a query needs a signature that was not made ahead. Each has its own budget and cache, so that
// a flood of one takes nothing from the others.
enum class SigningNeed : uint8_t { kRealName, kWildcard, kAbsentName };
inline constexpr std::array<std::string_view, 3> kSigningNeedNames{"real_name", "wildcard",
                                                                   "absent_name"};

}  // namespace gslb::query
