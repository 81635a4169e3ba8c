#pragma once

#include <cstdint>
#include <string_view>

namespace gslb {

// Why the load controller is leaving a region above its target.
enum class Restraint : uint8_t {
  kNone,
  kAllOverCapacity,  // So is every region to which its clients could go.
};

// As the API and the metrics name it.
std::string_view to_string(Restraint restraint);
// What is wrong and what the operator can do about it. Empty for kNone.
std::string_view advice_on(Restraint restraint);

}  // namespace gslb
