#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace gslb {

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
  // Takes UTF-8, with any style of line ending.
  static Result<YamlSource> decode(std::string_view bytes);

  // In UTF-8 without a byte order mark, and with "\n" between lines.
  [[nodiscard]] const std::string& text() const { return text_; }
  // Empty past the end.
  [[nodiscard]] std::string_view line(int number) const;

  // A control character, or a no-break space outside quotes and comments.
  [[nodiscard]] std::optional<YamlFault> invisible_character() const;
  // The scalar at `start` opens a quote that swallows lines that were not meant for it.
  [[nodiscard]] std::optional<YamlFault> runaway_quote(TextPosition start) const;
  // The usual reasons for a syntax error at `where`, when all before `sound_line` has parsed.
  [[nodiscard]] std::optional<YamlFault> likely_cause(TextPosition where, int sound_line) const;

 private:
  explicit YamlSource(std::string_view utf8);

  [[nodiscard]] int line_count() const { return static_cast<int>(line_starts_.size()); }

  std::string text_;
  std::vector<uint32_t> line_starts_;
};

}  // namespace gslb
