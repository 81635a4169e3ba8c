#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/model/name_pattern.h"

// Plain values, so that the configuration reader can fill them in without linking the API.
namespace gslb::admin {

// One action, or several joined with |.
enum class Right : uint16_t {
  kNone = 0,
  kOpen = 1 << 0,  // For routes: everybody has it.
  kRead = 1 << 1,
  kDrain = 1 << 2,     // Also force-ups and failbacks.
  kServices = 1 << 3,  // Also pools.
  kRecords = 1 << 4,
  kChecks = 1 << 5,
  kLoad = 1 << 6,
  kReload = 1 << 7,
  kRollback = 1 << 8,
  kSamples = 1 << 9,
  kAll = UINT16_MAX,
};

constexpr Right operator|(Right a, Right b) {
  return static_cast<Right>(static_cast<uint16_t>(a) | static_cast<uint16_t>(b));
}

constexpr bool overlap(Right a, Right b) {
  return (static_cast<uint16_t>(a) & static_cast<uint16_t>(b)) != 0;
}

// As written in `can`.
inline constexpr auto kRightWords = std::to_array<std::pair<std::string_view, Right>>({
    {"read", Right::kRead},
    {"drain", Right::kDrain},
    {"services", Right::kServices},
    {"records", Right::kRecords},
    {"checks", Right::kChecks},
    {"load", Right::kLoad},
    {"reload", Right::kReload},
    {"rollback", Right::kRollback},
    {"samples", Right::kSamples},
});

// These change every name at once, so no token with `names` has them.
inline constexpr Right kRightsOverAll = Right::kReload | Right::kRollback | Right::kSamples;

// What a token may do.
struct Grant {
  std::string name;
  Right can = Right::kNone;
  std::vector<model::NamePattern> names;  // Empty: every name, and whole regions.
  bool built_in = false;                  // admin.token or load.token.
};

// One of `admin.tokens`.
struct Token {
  Grant grant;
  std::vector<std::string> secrets;  // Several while it is being replaced. Never log them.
};

}  // namespace gslb::admin
