#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "base/text.h"
#include "tools/ttl/report/figures.h"
#include "tools/ttl/report/report.h"

namespace gslb::ttl {
namespace {

constexpr size_t kLineWidth = 80;
constexpr int kPlotColumns = 61;
constexpr int kRowsPerTick = 2;
constexpr size_t kGutter = 10;
constexpr std::array kGlyphs{"●", "○", "×", "+", "◆", "△", "■", "◇"};

std::string_view glyph_of(size_t series) {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz";
  if (series < kGlyphs.size()) return kGlyphs[series];
  return kLetters.substr((series - kGlyphs.size()) % kLetters.size(), 1);
}

std::string repeated(std::string_view glyph, size_t count) {
  std::string text;
  while (count-- > 0) text += glyph;
  return text;
}

// Lines break only between the pieces.
std::string wrapped(const std::vector<std::string>& pieces, std::string_view gap, size_t indent) {
  std::string text;
  std::string line;
  for (const std::string& piece : pieces) {
    if (!line.empty() && indent + line.size() + gap.size() + piece.size() > kLineWidth) {
      text += std::string(indent, ' ') + std::exchange(line, {}) + '\n';
    }
    if (!line.empty()) line += gap;
    line += escape_controls(piece);
  }
  return text + std::string(indent, ' ') + line + '\n';
}

// A unit stays on the line of its number.
std::string paragraph(std::string_view prose) {
  std::vector<std::string> pieces;
  for (const std::string_view word : split(prose, ' ')) {
    const std::string_view bare = word.substr(0, word.find_first_of(".,"));
    if (!pieces.empty() && (bare == "s" || bare == "min" || bare == "h")) {
      pieces.back() += fmt::format(" {}", word);
    } else {
      pieces.emplace_back(word);
    }
  }
  return wrapped(pieces, " ", 0);
}

// By row from the bottom, then by column.
using Canvas = std::vector<std::vector<std::string_view>>;

// Each column shows the value that is farthest from the first, so that no brief peak or dip is
// lost.
void plot(Canvas& canvas, const Chart& chart, size_t index, double x_end, double y_end) {
  const std::vector<double>& values = chart.series[index].y;
  const auto swing = [&](double value) { return std::abs(value - values.front()); };
  std::vector<std::optional<double>> shown(kPlotColumns);
  for (size_t point = 0; point < chart.x.size(); ++point) {
    auto& value = shown[std::lround(chart.x[point] / x_end * (kPlotColumns - 1))];
    if (!value || swing(values[point]) > swing(*value)) value = values[point];
  }
  for (int column = 0; column < kPlotColumns; ++column) {
    if (!shown[column]) continue;
    const auto row = std::lround(*shown[column] / y_end * static_cast<double>(canvas.size() - 1));
    canvas[row][column] = glyph_of(index);
  }
}

std::string x_axis_text(const std::vector<AxisTick>& ticks) {
  std::vector<std::string> rule(kPlotColumns, "─");
  std::string labels;
  for (const AxisTick& tick : ticks) {
    const auto column = std::lround(tick.at / ticks.back().at * (kPlotColumns - 1));
    rule[column] = "┬";
    labels.resize(std::max(labels.size() + 1, kGutter + 1 + column - tick.label.size() / 2), ' ');
    labels += tick.label;
  }
  return fmt::format("{:{}}└{}\n{}\n", "", kGutter, join(rule, ""), labels);
}

std::string chart_text(const Chart& chart) {
  const std::vector<AxisTick> across = x_ticks(chart, 6);
  const std::vector<AxisTick> up = y_ticks(chart, 5);
  Canvas canvas((up.size() - 1) * kRowsPerTick + 1,
                std::vector<std::string_view>(kPlotColumns, " "));
  for (size_t index = chart.series.size(); index-- > 0;) {
    plot(canvas, chart, index, across.back().at, up.back().at);
  }

  std::string text = paragraph(chart.title);
  for (size_t row = canvas.size(); row-- > 0;) {
    const bool has_tick = row % kRowsPerTick == 0;
    text += fmt::format("{:>{}} {}", has_tick ? up[row / kRowsPerTick].label : "", kGutter - 1,
                        has_tick ? "┤" : "│");
    for (const std::string_view cell : canvas[row]) text += cell;
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  text += x_axis_text(across);
  if (chart.series.size() == 1) return text;

  std::vector<std::string> legend;
  for (const Series& series : chart.series) {
    legend.push_back(fmt::format("{} {}", glyph_of(legend.size()), series.name));
  }
  return text + wrapped(legend, "   ", kGutter + 1);
}

std::string table_text(const Table& table) {
  constexpr double kBarWidth = 30;
  std::vector<std::vector<std::string>> rows = table.rows;
  if (!table.headings.empty()) rows.insert(rows.begin(), table.headings);
  std::vector<size_t> widths(rows.front().size());
  for (std::vector<std::string>& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      row[column] = escape_controls(row[column]);
      widths[column] = std::max(widths[column], row[column].size());
    }
  }

  std::string text = table.title.empty() ? "" : paragraph(table.title);
  for (size_t row = 0; row < rows.size(); ++row) {
    for (size_t column = 0; column < widths.size(); ++column) {
      text += column == 0 || table.prose
                  ? fmt::format("  {:<{}}", rows[row][column], widths[column])
                  : fmt::format("  {:>{}}", rows[row][column], widths[column]);
    }
    if (const size_t below = rows.size() - row; below <= table.bars.size()) {
      text += "  " + repeated("█", std::lround(table.bars[table.bars.size() - below] * kBarWidth));
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

}  // namespace

std::string to_text(const Report& report) {
  std::vector<std::string> inputs;
  for (const Fact& input : report.inputs) inputs.push_back(input.label + ": " + input.value);
  std::vector<std::string> parts{paragraph(report.title) + wrapped(inputs, " | ", 2),
                                 paragraph(report.verdict)};

  Table figures{.prose = true};
  for (const Fact& figure : report.figures) figures.rows.push_back({figure.label, figure.value});
  if (!figures.rows.empty()) parts.push_back(table_text(figures));
  for (const Chart& chart : report.charts) {
    if (chart.in_terminal) parts.push_back(chart_text(chart));
  }
  for (const Table& table : report.tables) parts.push_back(table_text(table));
  for (const std::string& note : report.notes) parts.push_back(paragraph(note));
  return join(parts, "\n");
}

}  // namespace gslb::ttl
