#pragma once

#include <string>
#include <vector>

#include "tools/ttl/report/report.h"

// Numbers as people read them. What is infinite is "never" as a time, and "unbounded" as a count.
namespace gslb::ttl {

std::string say_seconds(double seconds);
std::string say_share(double share);
std::string say_number(double number);

struct AxisTick {
  double at;
  std::string label;
};

// Round values from zero, in at most `most` steps. The last is at or past all the data.
// A logarithmic axis has as many as it takes, from one at or below all the data.
std::vector<AxisTick> x_ticks(const Chart& chart, int most);
std::vector<AxisTick> y_ticks(const Chart& chart, int most);

}  // namespace gslb::ttl
