#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace gslb::steering {

// Why the load controller is holding back in a region.
enum class Restraint : uint8_t {
  kNone,
  kAllOverCapacity,  // So is every region to which its clients could go.
  kNoRoom,           // Those regions are too full to take more.
  kWholeResolvers,   // It is under capacity, and what is left cannot be moved in small parts.
  kLump,             // One resolver or subnet is too large to go anywhere else.
  kDistrustedFeed,   // Its reports are too high to be true, and are set aside.
  kUnmovedFeed,      // Its reports stay near zero whatever it is sent.
  kCascade,          // It and another have been swamped, so the excess may be sacrificed.
};

// All but kNone.
inline constexpr std::array kRestraints{Restraint::kAllOverCapacity, Restraint::kNoRoom,
                                        Restraint::kWholeResolvers,  Restraint::kLump,
                                        Restraint::kDistrustedFeed,  Restraint::kUnmovedFeed,
                                        Restraint::kCascade};

inline bool is_of_feed(Restraint restraint) {
  return restraint == Restraint::kDistrustedFeed || restraint == Restraint::kUnmovedFeed;
}

// As the API and the metrics name it.
std::string_view to_string(Restraint restraint);
// What is wrong and what the operator can do about it. Empty for kNone.
std::string_view advice_on(Restraint restraint);

}  // namespace gslb::steering
