#include "tools/ctl/screen.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/text.h"

namespace gslb::ctl {
namespace {

// One for each character of UTF-8.
size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

struct Column {
  size_t width = 0;  // Zero when it is left out.
  bool to_right = false;
};

}  // namespace

void Screen::line(std::string_view text, Tone tone) { append(paint(escape_controls(text), tone)); }

void Screen::table(const Table& table) {
  if (table.rows.empty()) return;
  std::vector<Row> rows = table.rows;
  std::vector<Column> columns(rows.front().size());
  for (Row& row : rows) {
    for (size_t index = 0; index < row.size(); ++index) {
      row[index].text = escape_controls(row[index].text);
      columns[index].width = std::max(columns[index].width, width_of(row[index].text));
    }
  }
  if (!table.headings.empty()) rows.emplace(rows.begin());
  for (size_t index = 0; index < table.headings.size(); ++index) {
    Column& column = columns[index];
    column.to_right = table.headings[index].starts_with('>');
    const std::string heading = table.headings[index].substr(column.to_right ? 1 : 0);
    if (column.width > 0) column.width = std::max(column.width, heading.size());
    rows.front().emplace_back(heading, Tone::kFaint);
  }

  for (const Row& row : rows) {
    std::string painted;
    for (size_t index = 0; index < row.size(); ++index) {
      if (columns[index].width == 0) continue;
      const std::string padding(columns[index].width - width_of(row[index].text), ' ');
      const std::string cell = paint(row[index].text, row[index].tone);
      painted += (columns[index].to_right ? padding + cell : cell + padding) + "  ";
    }
    append(painted.erase(painted.find_last_not_of(' ') + 1));
  }
}

std::string Screen::paint(const std::string& text, Tone tone) const {
  constexpr std::array kCodes{"", "32", "33", "1;31", "2", "1"};
  if (!coloured_ || tone == Tone::kPlain || text.empty()) return text;
  return fmt::format("\33[{}m{}\33[0m", kCodes.at(static_cast<size_t>(tone)), text);
}

void Screen::append(const std::string& painted) {
  if (std::exchange(wants_gap_, false)) text_ += '\n';
  text_ += painted + '\n';
}

bool wants_colour(int fd) {
  const auto setting = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view(value != nullptr ? value : "");
  };
  return isatty(fd) == 1 && setting("NO_COLOR").empty() && setting("TERM") != "dumb";
}

}  // namespace gslb::ctl
