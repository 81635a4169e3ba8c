#include "tools/ttl/report/svg.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "tools/ttl/report/figures.h"
#include "tools/ttl/report/label_layout.h"

namespace gslb::ttl {
namespace {

constexpr double kWidth = 880;
constexpr double kLeft = 84;
constexpr double kRight = kWidth - 36;
constexpr double kTop = 16;
constexpr double kBottom = 276;
constexpr double kLineHeight = 18;
constexpr double kLetterWidth = 7;   // Roughly, as there is no font to measure.
constexpr double kDigitWidth = 8.4;  // In the widest of the usual fonts.
constexpr std::string_view kHalo = R"( stroke="#fff" stroke-width="4" paint-order="stroke")";
constexpr std::string_view kMarkStroke = R"(stroke="#667080" stroke-dasharray="2 3")";

// Okabe and Ito's palette, which colour-blind readers can tell apart.
constexpr std::array kColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                              "#e69f00", "#56b4e9", "#333333"};

double width_of(std::string_view figures) {
  return kDigitWidth * static_cast<double>(figures.size());
}

// From 0 at the first tick to 1 at the last.
double position(double value, const Axis& axis, const std::vector<AxisTick>& ticks) {
  if (!axis.logarithmic) return value / ticks.back().at;
  return std::log(value / ticks.front().at) / std::log(ticks.back().at / ticks.front().at);
}

class Drawing {
 public:
  explicit Drawing(const Chart& chart)
      : chart_(chart), across_(x_ticks(chart, 10)), up_(y_ticks(chart, 6)) {}

  std::string draw() && {
    draw_axes();
    for (size_t index = chart_.series.size(); index-- > 0;) draw_series(index);
    draw_levels();
    const double top = draw_moments();
    draw_points();
    const double height = draw_legend() - top;
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 {4} {0} {1}" role="img" )"
        R"(font-family="system-ui,sans-serif" font-size="13" fill="#3d4652">)"
        R"(<title>{2}</title><rect y="{4}" width="{0}" height="{1}" fill="#fff"/>)"
        "\n{3}</svg>\n",
        kWidth, height, escape_markup(chart_.title), body_, top);
  }

 private:
  [[nodiscard]] double x_of(double value) const {
    return kLeft + (kRight - kLeft) * position(value, chart_.x_axis, across_);
  }
  [[nodiscard]] double y_of(double value) const {
    return kBottom - (kBottom - kTop) * position(value, chart_.y_axis, up_);
  }

  [[nodiscard]] std::string stroke_of(size_t index) const {
    constexpr std::array kDashes{"", "6 4", "2 3", "10 3 2 3", "14 4"};
    const size_t dash = chart_.series[index].dashed ? 1 : index / kColours.size() % kDashes.size();
    return fmt::format(R"(stroke="{}" stroke-width="2"{})", kColours[index % kColours.size()],
                       dash > 0 ? fmt::format(R"( stroke-dasharray="{}")", kDashes[dash]) : "");
  }

  void line(double x1, double y1, double x2, double y2, std::string_view stroke) {
    body_ += fmt::format("<path d=\"M{:.1f} {:.1f}L{:.1f} {:.1f}\" {}/>\n", x1, y1, x2, y2, stroke);
  }

  void text(double x, double y, std::string_view anchor, std::string_view words,
            std::string_view attributes = "") {
    body_ += fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\"{}>{}</text>\n", x, y,
                         anchor, attributes, escape_markup(words));
  }

  // Beside `x`, on the side that has room, and legible over whatever lines it crosses.
  void label(double x, double y, std::string_view words) {
    const bool fits = x + kLetterWidth * static_cast<double>(words.size()) < kWidth - 8;
    text(fits ? x + 6 : x - 6, y, fits ? "start" : "end", words, kHalo);
  }

  void draw_axes() {
    constexpr std::string_view kAxis = R"(stroke="#8892a0")";
    for (const AxisTick& tick : up_) {
      const double y = y_of(tick.at);
      line(kLeft, y, kRight, y, &tick == &up_.front() ? kAxis : R"(stroke="#e7eaee")");
      text(kLeft - 8, y + 4, "end", tick.label);
    }
    double free_from = 0;
    for (const AxisTick& tick : across_) {
      const double x = x_of(tick.at);
      line(x, kBottom, x, kBottom + 5, kAxis);
      const double half = width_of(tick.label) / 2;
      const double middle = std::min(x, kWidth - half);
      if (middle - half < free_from) continue;
      text(middle, kBottom + 20, "middle", tick.label);
      free_from = middle + half + kDigitWidth;
    }
    text((kLeft + kRight) / 2, kBottom + 42, "middle", chart_.x_axis.label);
    text(-(kTop + kBottom) / 2, 14, "middle", chart_.y_axis.label, " transform=\"rotate(-90)\"");
  }

  void draw_series(size_t index) {
    std::string points;
    for (size_t point = 0; point < chart_.x.size(); ++point) {
      points +=
          fmt::format("{:.1f},{:.1f} ", x_of(chart_.x[point]), y_of(chart_.series[index].y[point]));
    }
    body_ += fmt::format("<polyline points=\"{}\" fill=\"none\" stroke-linejoin=\"round\" {}/>\n",
                         points, stroke_of(index));
  }

  void draw_levels() {
    for (const Mark& level : chart_.levels) {
      line(kLeft, y_of(level.at), kRight, y_of(level.at), kMarkStroke);
      label(kLeft, y_of(level.at) - 5, level.label);
    }
  }

  // Their labels stand above the plot like steps, clear of the curves and of each other. Returns
  // the top of the whole drawing.
  double draw_moments() {
    std::vector<Mark> moments = chart_.moments;
    std::erase_if(moments, [&](const Mark& moment) { return moment.at > across_.back().at; });
    std::ranges::stable_sort(moments, std::greater(), &Mark::at);
    double top = kTop;
    for (const Mark& moment : moments) {
      top -= kLineHeight;
      line(x_of(moment.at), top, x_of(moment.at), kBottom, kMarkStroke);
      label(x_of(moment.at), top + 11, moment.label);
    }
    return moments.empty() ? 0 : top - 4;
  }

  void draw_points() {
    std::vector<LabelledPoint> points;
    for (const std::string& words : chart_.point_labels) {
      const size_t index = points.size();
      points.push_back(
          {{x_of(chart_.x[index]), y_of(chart_.series.front().y[index])}, width_of(words)});
    }
    const std::vector<Box> boxes = lay_out_labels(points, kLineHeight, {kLeft, 0, kWidth, kBottom});
    for (size_t index = 0; index < points.size(); ++index) {
      const Spot at = points[index].at;
      const Spot edge = boxes[index].nearest_to(at);
      line(at.x, at.y, edge.x, edge.y, R"(stroke="#8892a0")");
      body_ += fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"4\" fill=\"{}\"/>\n", at.x,
                           at.y, kColours.front());
    }
    for (size_t index = 0; index < points.size(); ++index) {
      const Box& box = boxes[index];
      const bool is_before = box.right <= points[index].at.x;
      text(is_before ? box.right - 2 : box.left + 2, box.bottom - 4, is_before ? "end" : "start",
           chart_.point_labels[index], kHalo);
    }
  }

  // Returns the bottom of the whole drawing.
  double draw_legend() {
    double x = kLeft;
    double y = kBottom + 66;
    if (chart_.series.size() == 1) return y - 12;
    for (size_t index = 0; index < chart_.series.size(); ++index) {
      const std::string& name = chart_.series[index].name;
      const double width = 52 + kLetterWidth * static_cast<double>(name.size());
      if (x + width > kWidth) {
        x = kLeft;
        y += kLineHeight;
      }
      line(x, y - 4, x + 26, y - 4, stroke_of(index));
      text(x + 32, y, "start", name);
      x += width;
    }
    return y + 10;
  }

  const Chart& chart_;
  std::vector<AxisTick> across_;
  std::vector<AxisTick> up_;
  std::string body_;
};

}  // namespace

std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char c : escape_controls(text)) {
    const bool special = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    escaped += special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return escaped;
}

std::string to_svg(const Chart& chart) { return Drawing(chart).draw(); }

std::string to_svg(const Report& report) { return to_svg(report.charts.front()); }

}  // namespace gslb::ttl
