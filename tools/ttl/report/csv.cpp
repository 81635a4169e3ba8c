#include <fmt/format.h>

#include "tools/ttl/report/report.h"

namespace gslb::ttl {

// Headings are our own words and the names of regions, none of which needs quotes.
std::string to_csv(const Report& report) {
  std::string csv = "time_s";

  const std::vector<double>& times = report.charts.front().x;
  std::vector<const Series*> columns;
  for (const Chart& chart : report.charts) {
    if (chart.x != times) continue;
    for (const Series& series : chart.series) columns.push_back(&series);
  }

  for (const Series* series : columns) csv += ',' + series->column;
  for (size_t row = 0; row < times.size(); ++row) {
    csv += fmt::format("\n{:.3f}", times[row]);
    for (const Series* series : columns) csv += fmt::format(",{:.6f}", series->y[row]);
  }
  return csv + '\n';
}

}  // namespace gslb::ttl
