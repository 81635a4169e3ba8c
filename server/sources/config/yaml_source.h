#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace gslb::config {

// Lines and columns count from 1.
struct TextPosition {
  int line = 0;
  int column = 0;
};

struct YamlFault {
  TextPosition where;
  std::string message;
};

// The text of a YAML file. It finds the mistakes that yaml-cpp overlooks or describes badly.
class YamlSource {
 public:
  // Takes UTF-8, with any style of line ending. The bytes must outlive it.
  static Result<YamlSource> decode(std::string_view bytes);

  // In UTF-8 without a byte order mark, and with "\n" between lines.
  [[nodiscard]] std::string_view text() const { return converted_.empty() ? given_ : converted_; }
  [[nodiscard]] int line_count() const { return line_count_; }
  [[nodiscard]] TextPosition position(size_t offset) const;
  // Empty past the end. It costs the distance from the line last asked for.
  [[nodiscard]] std::string_view line(int number) const;

  // A control character, or a no-break space outside quotes and comments.
  [[nodiscard]] std::optional<YamlFault> invisible_character() const;
  // The scalar at `start` opens a quote that swallows lines that were not meant for it.
  [[nodiscard]] std::optional<YamlFault> runaway_quote(TextPosition start) const;
  // The usual reasons for a syntax error at `where`, when all before `sound_line` has parsed.
  [[nodiscard]] std::optional<YamlFault> likely_cause(TextPosition where, int sound_line) const;

 private:
  explicit YamlSource(std::string_view utf8);

  struct Line {
    int number = 0;
    size_t start = 0;
    size_t end = 0;
  };

  std::string_view given_;
  std::string converted_;  // Only if some line ends otherwise.
  int line_count_ = 0;
  mutable Line latest_;
};

}  // namespace gslb::config
