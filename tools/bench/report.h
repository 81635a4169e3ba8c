#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gslb::bench {

// NaN when there are no values.
double percentile(std::vector<double> values, double share);
double median(const std::vector<double>& values);

using Row = std::vector<std::string>;

// As Markdown, ready for docs/performance.md. The first row holds the headings.
void print_table(std::string_view title, const std::vector<Row>& rows);

// With so many decimals.
std::string fixed(double value, int decimals = 0);
std::string percent(double share);

}  // namespace gslb::bench
