#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/random.h"

// Queries put together field by field, so that any of them can be wrong.
namespace gslb::test {

// Spaces are ignored.
std::string from_hex(std::string_view hex);
std::string to_hex(std::string_view bytes);

inline constexpr uint16_t kNsidCode = 3;
inline constexpr uint16_t kSubnetCode = 8;
inline constexpr uint16_t kCookieCode = 10;
inline constexpr uint16_t kErrorCode = 15;

struct RawOption {
  uint16_t code = 0;
  std::string hex;
};

// From "49.36.100.0/24".
RawOption subnet_option(std::string_view prefix);

struct RawOpt {
  std::vector<RawOption> options;
  uint16_t udp_size = 1232;
  uint8_t version = 0;
  uint16_t flags = 0;

  [[nodiscard]] std::string wire() const;
};

struct RawQuery {
  static constexpr uint16_t kId = 0x1234;

  std::string name;  // Empty: there is no question.
  std::string type = "A";
  std::optional<RawOpt> opt;
  uint16_t flags = 0;
  uint16_t query_class = 1;

  [[nodiscard]] std::string wire() const;
};

// A valid query for sample_site(), with any mixture of name, type, letter case and options.
RawQuery random_query(Random& random);

}  // namespace gslb::test
