#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gslb::ctl {

// The rows of RFC 4180, with any separator and line ending.
class CsvRows {
 public:
  // No row that matters has fewer cells than `fewest_cells`.
  CsvRows(std::string_view text, char separator, size_t fewest_cells)
      : rest_(text), separator_(separator), fewest_cells_(fewest_cells) {}

  // False at the end.
  bool next();

  // Trimmed, and without the empty ones at the end.
  [[nodiscard]] const std::vector<std::string>& cells() const { return cells_; }
  // Such a row is only its first line, so that the quote takes no others with it.
  [[nodiscard]] bool has_stray_quote() const { return !is_closed_; }
  [[nodiscard]] int line() const { return line_; }
  [[nodiscard]] char separator() const { return separator_; }

 private:
  int parse_row(std::string_view& text, unsigned char options, int most_lines);
  [[nodiscard]] bool has_swallowed_row() const;

  std::string_view rest_;
  char separator_;
  size_t fewest_cells_;
  std::vector<std::string> cells_;
  bool is_closed_ = false;
  int line_ = 0;
  int next_line_ = 1;
};

}  // namespace gslb::ctl
