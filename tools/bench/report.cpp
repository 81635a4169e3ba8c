#include "tools/bench/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace gslb::bench {

double percentile(std::vector<double> values, double share) {
  if (values.empty()) return NAN;
  const auto chosen = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, chosen);
  return *chosen;
}

double median(const std::vector<double>& values) { return percentile(values, 0.5); }

void print_table(std::string_view title, const std::vector<Row>& rows) {
  std::vector<size_t> widths(rows[0].size());
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  fmt::print("\n{}\n\n", title);
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) fmt::print("| {:{}} ", row[i], widths[i]);
    fmt::print("|\n");
    if (&row != rows.data()) continue;
    for (const size_t width : widths) fmt::print("|{}", std::string(width + 2, '-'));
    fmt::print("|\n");
  }
  std::fflush(stdout);
}

std::string fixed(double value, int decimals) { return fmt::format("{:.{}f}", value, decimals); }

std::string percent(double share) { return fixed(share * 100, 1) + "%"; }

}  // namespace gslb::bench
