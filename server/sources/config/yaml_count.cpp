#include "server/sources/config/yaml_count.h"

#include <algorithm>
#include <cctype>
#include <optional>
#include <utility>
#include <vector>

namespace gslb::config {
namespace {

// Every value but the root comes of a `-`, a `:` (which makes two) or a place in `[]`. The work is
// in passing over text in which those mean nothing.
class ValueCounter {
 public:
  explicit ValueCounter(std::string_view text) : text_(text) {}

  YamlCount count(size_t most) {
    while (at_ < text_.size() && values_ <= most) {
      if (!pass_over_space()) take_token();
    }
    return {values_, std::min(at_, text_.size())};
  }

 private:
  static bool is_blank(char c) { return c == ' ' || c == '\n' || c == '\t'; }
  static bool is_flow_mark(char c) {
    return c == ',' || c == '[' || c == ']' || c == '{' || c == '}';
  }

  [[nodiscard]] char peek(size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\n';
  }
  [[nodiscard]] bool in_flow() const { return !in_list_.empty(); }
  [[nodiscard]] size_t column() const { return at_ - line_start_; }
  [[nodiscard]] bool at_colon() const {
    const char next = peek(1);
    return peek() == ':' && (is_blank(next) || (in_flow() && is_flow_mark(next)));
  }
  void go_to(char c) { at_ = std::min(text_.find(c, at_), text_.size()); }

  // And over comments, directives and the start of the document.
  bool pass_over_space() {
    const char c = peek();
    if (is_blank(c)) {
      ++at_;
      if (c != '\n' || in_flow()) return true;
      line_start_ = at_;
      node_column_.reset();
    } else if (c == '#' || (c == '%' && column() == 0)) {
      go_to('\n');
    } else if (column() == 0 && text_.substr(at_, 3) == "---" && is_blank(peek(3))) {
      at_ += 3;
    } else {
      return false;
    }
    return true;
  }

  void take_token() {
    const char c = peek();
    const bool follows_json = std::exchange(after_json_, c == '"' || c == ']' || c == '}');
    if (c == ',' || c == ']' || c == '}') {
      if (c != ',' && in_flow()) in_list_.pop_back();
      item_due_ = c == ',' && in_flow() && in_list_.back();
      ++at_;
      return;
    }
    if (std::exchange(item_due_, false)) ++values_;
    if (!node_column_) node_column_ = column();
    if (at_colon() || (c == ':' && in_flow() && follows_json)) {
      take_indicator(2);
    } else if ((c == '-' || c == '?') && is_blank(peek(1))) {
      take_indicator(c == '-' ? 1 : 0);
    } else {
      take_node(c);
    }
  }

  void take_indicator(size_t values) {
    values_ += values;
    parent_column_ = *std::exchange(node_column_, std::nullopt);
    ++at_;
  }

  void take_node(char first) {
    ++at_;
    if (first == '[' || first == '{') {
      item_due_ = first == '[';
      in_list_.push_back(item_due_);
    } else if (first == '"' || first == '\'') {
      pass_over_quoted(first);
    } else if (first == '&' || first == '*') {
      pass_over_name();
    } else if (first == '!') {
      pass_over_tag();
    } else if ((first == '|' || first == '>') && !in_flow()) {
      go_to('\n');
      pass_over_deeper_lines();
    } else {
      pass_over_plain();
    }
  }

  void pass_over_name() {
    while (!is_blank(peek()) && !is_flow_mark(peek())) ++at_;
  }

  void pass_over_tag() {
    if (peek() == '<') {
      go_to('>');
      ++at_;
    } else {
      constexpr std::string_view kMarks = "!#$%&'()*+-./:;=?@_~";
      while (std::isalnum(static_cast<uint8_t>(peek())) != 0 || kMarks.find(peek()) != kMarks.npos)
        ++at_;
    }
  }

  // A doubled ' reads as two quoted texts in a row, which counts the same.
  void pass_over_quoted(char quote) {
    while (at_ < text_.size() && peek() != quote) at_ += quote == '"' && peek() == '\\' ? 2 : 1;
    ++at_;
  }

  void pass_over_plain() {
    for (; at_ < text_.size(); ++at_) {
      const char c = text_[at_];
      if (c == ':' && at_colon()) return;
      if (c == '#' && is_blank(text_[at_ - 1])) return;
      if (in_flow() ? is_flow_mark(c) : c == '\n') break;
    }
    if (!in_flow()) pass_over_deeper_lines();
  }

  // From the end of a line, over those in which its text goes on.
  void pass_over_deeper_lines() {
    while (at_ < text_.size()) {
      const size_t first = std::min(text_.find_first_not_of(' ', at_ + 1), text_.size());
      const size_t indent = first - at_ - 1;
      if (parent_column_ && indent <= *parent_column_ && peek(indent + 1) != '\n') return;
      at_ = first;
      go_to('\n');
    }
  }

  std::string_view text_;
  size_t at_ = 0;
  size_t line_start_ = 0;
  size_t values_ = 1;
  std::vector<bool> in_list_;  // For each open bracket, whether it is a [.
  bool item_due_ = false;
  bool after_json_ = false;              // A colon needs no space after it here.
  std::optional<size_t> node_column_;    // Of what the next colon on this line would make a key.
  std::optional<size_t> parent_column_;  // Of the latest key or -.
};

}  // namespace

YamlCount count_yaml_values(std::string_view text, size_t most) {
  return ValueCounter(text).count(most);
}

}  // namespace gslb::config
