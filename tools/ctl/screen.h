#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gslb::ctl {

enum class Tone : uint8_t { kPlain, kGood, kWarning, kBad, kFaint, kStrong };

struct Cell {
  Cell(std::string content, Tone shade = Tone::kPlain) : text(std::move(content)), tone(shade) {}
  Cell(const char* content) : text(content) {}

  std::string text;
  Tone tone = Tone::kPlain;
};

using Row = std::vector<Cell>;

// A heading that starts with '>' is that of a column of figures, which is set to the right. A
// column with nothing in it is left out.
struct Table {
  std::vector<std::string> headings;  // May be empty.
  std::vector<Row> rows;
};

// A report for people to read. Control characters in its text are shown, and never obeyed.
class Screen {
 public:
  explicit Screen(bool coloured) : coloured_(coloured) {}

  void line(std::string_view text, Tone tone = Tone::kPlain);
  // Nothing for a table without rows.
  void table(const Table& table);
  // Sets what comes next apart from what came before, if there is both.
  void gap() { wants_gap_ = !text_.empty(); }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  [[nodiscard]] std::string paint(const std::string& text, Tone tone) const;
  void append(const std::string& painted);

  bool coloured_;
  bool wants_gap_ = false;
  std::string text_;
};

// Whether `fd` is a terminal whose user has not asked to be spared colour.
bool wants_colour(int fd);

}  // namespace gslb::ctl
