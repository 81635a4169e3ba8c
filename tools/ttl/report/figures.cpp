#include "tools/ttl/report/figures.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace gslb::ttl {
namespace {

constexpr double kMinute = 60;
constexpr double kHour = 3600;
// So that a value that is a tick, but for rounding, adds no further tick.
constexpr double kTickSlack = 0.999;

std::string with_decimals(double number, int most) {
  std::string text = fmt::format("{:.{}f}", number, most);
  if (most > 0) text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

double round_step(double least) {
  const double decade = std::pow(10, std::floor(std::log10(least)));
  for (const double step : {1.0, 2.0, 2.5, 5.0}) {
    if (step * decade >= least) return step * decade;
  }
  return 10 * decade;
}

double clock_step(double least) {
  constexpr std::array kSteps{2, 5, 10, 15, 20, 30, 60, 120, 300, 600, 900, 1800, 3600};
  if (least > 1 && least <= kHour) return *std::lower_bound(kSteps.begin(), kSteps.end(), least);
  return least > kHour ? kHour * round_step(least / kHour) : round_step(least);
}

std::string tick_label(double value, double step, Unit unit) {
  if (unit == Unit::kShare) return say_share(value);
  if (unit == Unit::kNumber) return say_number(value);
  if (step >= kHour) return with_decimals(value / kHour, 1) + " h";
  if (step >= 2 * kMinute) return with_decimals(value / kMinute, 0) + " min";
  return with_decimals(value, 3) + " s";
}

std::vector<AxisTick> ticks(double highest, Unit unit, int most) {
  const double reach = highest > 0 ? highest * kTickSlack : 1;
  const double step = unit == Unit::kSeconds ? clock_step(reach / most) : round_step(reach / most);
  std::vector<AxisTick> result;
  for (int index = 0; (index - 1) * step < reach; ++index) {
    result.push_back({index * step, tick_label(index * step, step, unit)});
  }
  return result;
}

// Powers of ten, but for the clock's own units.
std::vector<AxisTick> logarithmic_ticks(const std::vector<double>& values, Unit unit) {
  const double least = std::ranges::min(values);
  const double most = std::ranges::max(values);
  std::vector<AxisTick> ticks;
  const auto add = [&](double at, std::string label) {
    if (at <= least) ticks.clear();
    if (ticks.empty() || ticks.back().at < most) ticks.push_back({at, std::move(label)});
  };
  const bool is_time = unit == Unit::kSeconds;
  for (auto power = static_cast<int>(std::floor(std::log10(std::min(least, 1.0))));
       power <= (is_time ? 1 : std::ceil(std::log10(most))); ++power) {
    const double at = std::pow(10, power);
    add(at, (power < 0 ? with_decimals(at, -power) : say_number(at)) + (is_time ? " s" : ""));
  }
  if (!is_time) return ticks;
  add(kMinute, "1 min");
  add(10 * kMinute, "10 min");
  for (int hours = 1; ticks.back().at < most; hours *= 10) {
    add(hours * kHour, say_number(hours) + " h");
  }
  return ticks;
}

}  // namespace

std::string say_seconds(double seconds) {
  if (std::isinf(seconds)) return "never";
  if (seconds >= 2 * kHour) return with_decimals(seconds / kHour, 1) + " h";
  if (seconds >= 10 * kMinute) return with_decimals(seconds / kMinute, 1) + " min";
  return with_decimals(seconds, seconds < 1 ? 3 : 1) + " s";
}

// With enough decimals that 99.99% is not all, and 0.01% is not none.
std::string say_share(double share) {
  const double from_end = std::min(share, std::abs(1 - share));
  return with_decimals(100 * share, from_end < 0.01 ? 3 : 1) + "%";
}

std::string say_number(double number) {
  if (std::isinf(number)) return "unbounded";
  if (number < 100) return with_decimals(number, number < 1 ? 3 : 1);
  std::string digits = with_decimals(number, 0);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::vector<AxisTick> x_ticks(const Chart& chart, int most) {
  if (chart.x_axis.logarithmic) return logarithmic_ticks(chart.x, chart.x_axis.unit);
  return ticks(std::ranges::max(chart.x), chart.x_axis.unit, most);
}

std::vector<AxisTick> y_ticks(const Chart& chart, int most) {
  if (chart.y_axis.logarithmic) return logarithmic_ticks(chart.series.front().y, chart.y_axis.unit);
  double highest = 0;
  for (const Series& series : chart.series) highest = std::max(highest, std::ranges::max(series.y));
  for (const Mark& level : chart.levels) highest = std::max(highest, level.at);
  return ticks(highest, chart.y_axis.unit, most);
}

}  // namespace gslb::ttl
