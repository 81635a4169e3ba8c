#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gslb::steering {

// A change that the operator should hear of.
struct Notice {
  enum class Kind : uint8_t {
    kEndpointUp,
    kEndpointDown,
    kAllDown,
    kShedding,
    kSheddingEnded,
    kFeedFault,
    kFeedRestored,
    kFeedSlow,
    kEjected,
    kEjectionEnded,
    kProbesLate,
    kProbesOnTime,
    kOutvoted,
  };

  Kind kind;
  std::string message;  // Complete in itself.
  // What it is about, where that applies.
  std::string region;
  std::string service;
  std::string endpoint;

  [[nodiscard]] bool is_good_news() const {
    return kind == Kind::kEndpointUp || kind == Kind::kSheddingEnded ||
           kind == Kind::kFeedRestored || kind == Kind::kEjectionEnded ||
           kind == Kind::kProbesOnTime;
  }
};

using Notices = std::vector<Notice>;

}  // namespace gslb::steering
