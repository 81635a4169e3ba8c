#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostics.h"

namespace gslb::config {

inline constexpr size_t kMaxYamlBytes = size_t{64} << 20;
inline constexpr size_t kMaxYamlLines = 10'000'000;
inline constexpr size_t kMaxYamlDepth = 64;
// Keys count too, and an alias counts as everything that it stands for.
inline constexpr size_t kMaxYamlValues = 5'000'000;
// How much text yaml-cpp may read, and hold as tokens, before it yields the next value.
inline constexpr size_t kMaxYamlLookahead = size_t{256} << 10;

// Of each key in the path that begins a message.
inline constexpr size_t kLongestKeyShown = 255;

struct YamlNode {
  enum class Kind : uint8_t { kNull, kScalar, kList, kMap };

  int line = 0;
  int column = 0;
  // Where its text or its children are in the tree.
  uint32_t first = 0;
  uint32_t size : 30 = 0;
  Kind kind : 2 = Kind::kNull;
};

// A document in two blocks of memory, which go back to the system whole. An alias is a copy of its
// anchor's node, and `<<` keys have been merged.
struct YamlTree {
  YamlNode root;
  std::vector<YamlNode> nodes;
  std::string texts;

  // Empty unless it is a scalar.
  [[nodiscard]] std::string_view text(const YamlNode& node) const {
    if (node.kind != YamlNode::Kind::kScalar) return {};
    return std::string_view(texts).substr(node.first, node.size);
  }
  // A list's items, or a map's keys and values in turn. Keys are distinct scalars.
  [[nodiscard]] std::span<const YamlNode> children(const YamlNode& node) const {
    if (node.kind == YamlNode::Kind::kScalar) return {};
    return std::span(nodes).subspan(node.first, node.size);
  }
};

// Nothing when the text is not one well-formed document within the limits. A duplicate key is an
// error too, but reading goes on with the first.
std::optional<YamlTree> parse_yaml(std::string_view text, const std::string& file,
                                   Diagnostics& diagnostics);

}  // namespace gslb::config
