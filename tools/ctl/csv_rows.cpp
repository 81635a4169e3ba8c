#include "tools/ctl/csv_rows.h"

#include <csv.h>

#include <algorithm>

#include "base/owner.h"
#include "base/text.h"
#include "geo/latency/text_lines.h"

namespace gslb::ctl {

bool CsvRows::next() {
  constexpr int kMostLinesARow = 50;
  if (rest_.empty()) return false;
  std::string_view after = rest_;
  int lines = parse_row(after, CSV_STRICT, kMostLinesARow);
  if (!is_closed_ || (lines > 1 && has_swallowed_row())) lines = parse_row(after = rest_, 0, 1);
  rest_ = after;
  line_ = next_line_;
  next_line_ += lines;
  while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
  return true;
}

// Returns how many lines it took from `text`.
int CsvRows::parse_row(std::string_view& text, unsigned char options, int most_lines) {
  const auto add_cell = [](void* cell, size_t size, void* self) {
    static_cast<CsvRows*>(self)->cells_.emplace_back(trim({static_cast<char*>(cell), size}));
  };
  const auto close = [](int /*ending*/, void* self) {
    static_cast<CsvRows*>(self)->is_closed_ = true;
  };
  csv_parser parser{};
  csv_init(&parser, options | CSV_REPALL_NL);
  const Owner<csv_parser, csv_free> owner(&parser);
  csv_set_delim(&parser, separator_);
  cells_.clear();
  is_closed_ = false;
  int lines = 0;
  for (; !is_closed_ && !text.empty() && lines < most_lines; ++lines) {
    const std::string line = geo::with_plain_spaces(geo::take_line(text)) + '\n';
    if (csv_parse(&parser, line.data(), line.size(), add_cell, close, this) < line.size()) break;
  }
  return lines;
}

// Two stray quotes make a sound cell of all that lies between them.
bool CsvRows::has_swallowed_row() const {
  return std::ranges::any_of(cells_, [this](const std::string& cell) {
    const auto separators = static_cast<size_t>(std::ranges::count(cell, separator_));
    return cell.find('\n') != std::string::npos && separators + 1 >= fewest_cells_;
  });
}

}  // namespace gslb::ctl
