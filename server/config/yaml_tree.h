#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostics.h"

namespace gslb {

inline constexpr size_t kMaxYamlBytes = size_t{64} << 20;
inline constexpr size_t kMaxYamlDepth = 64;
// Keys count too, and an alias counts as everything that it stands for.
inline constexpr size_t kMaxYamlValues = 5'000'000;
// How much text yaml-cpp may read, and hold as tokens, before it yields the next value.
inline constexpr size_t kMaxYamlLookahead = size_t{256} << 10;

// Of each key in the path that begins a message.
inline constexpr size_t kLongestKeyShown = 255;

struct YamlNode {
  enum class Kind : uint8_t { kNull, kScalar, kList, kMap };

  Kind kind = Kind::kNull;
  int line = 0;
  int column = 0;
  std::string text;
  // A list's items, or a map's keys and values in turn. Keys are distinct scalars.
  std::vector<const YamlNode*> children;
};

// The root comes first. Aliases share the node of their anchor, and `<<` keys have been merged.
using YamlTree = std::deque<YamlNode>;

// Nothing when the text is not one well-formed document within the limits. A duplicate key is an
// error too, but reading goes on with the first.
std::optional<YamlTree> parse_yaml(std::string_view text, const std::string& file,
                                   Diagnostics& diagnostics);

}  // namespace gslb
