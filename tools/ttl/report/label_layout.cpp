#include "tools/ttl/report/label_layout.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <tuple>

namespace gslb::ttl {
namespace {

constexpr double kStep = 9;
constexpr double kPointClearance = 6;
constexpr double kLineClearance = 2;
// Each is worth so many pixels of distance.
constexpr double kCostOfOverprinting = 1e6;
constexpr double kCostOfCrossing = 120;

Box around(Spot spot, double margin) {
  return {spot.x - margin, spot.y - margin, spot.x + margin, spot.y + margin};
}

double distance(Spot from, Spot to) { return std::hypot(to.x - from.x, to.y - from.y); }

// Small boxes that stand for a line, without its ends.
void trace(Spot from, Spot to, std::vector<Box>& boxes) {
  const int steps = static_cast<int>(distance(from, to) / kStep);
  for (int step = 1; step < steps; ++step) {
    const double part = static_cast<double>(step) / steps;
    boxes.push_back(
        around({std::lerp(from.x, to.x, part), std::lerp(from.y, to.y, part)}, kLineClearance));
  }
}

bool touches(const Box& box, const std::vector<Box>& others) {
  return std::ranges::any_of(others, [&](const Box& other) { return box.overlaps(other); });
}

class LabelLayout {
 public:
  LabelLayout(const std::vector<LabelledPoint>& points, double height, const Box& area)
      : height_(height), area_(area) {
    for (size_t index = 0; index < points.size(); ++index) {
      curve_.push_back(around(points[index].at, kPointClearance));
      if (index > 0) trace(points[index - 1].at, points[index].at, curve_);
    }
  }

  Box place(const LabelledPoint& point) {
    Box best;
    double least = std::numeric_limits<double>::infinity();
    const int rows = static_cast<int>((area_.bottom - area_.top - height_) / kStep);
    const int columns = static_cast<int>((area_.right - area_.left - point.label_width) / kStep);
    for (int row = 0; row <= rows; ++row) {
      for (int column = columns; column >= 0; --column) {
        const Spot corner{area_.left + column * kStep, area_.top + row * kStep};
        const Box box{corner.x, corner.y, corner.x + point.label_width, corner.y + height_};
        double cost = remoteness(box, point.at);
        if (cost < least) cost += clutter(box, point.at);
        if (cost < least) std::tie(best, least) = std::pair(box, cost);
      }
    }
    trace(point.at, best.nearest_to(point.at), leaders_);
    return labels_.emplace_back(best);
  }

 private:
  // From the label's nearer end, where the eye looks for what it names.
  static double remoteness(const Box& box, Spot point) {
    const double middle = std::midpoint(box.top, box.bottom);
    return std::min(distance(point, {box.left, middle}), distance(point, {box.right, middle}));
  }

  [[nodiscard]] double clutter(const Box& box, Spot point) const {
    if (touches(box, labels_)) return 2 * kCostOfOverprinting;
    if (touches(box, curve_)) return kCostOfOverprinting;
    std::vector<Box> leader;
    trace(point, box.nearest_to(point), leader);
    const auto crossed =
        std::ranges::count_if(labels_, [&](const Box& label) { return touches(label, leader); });
    return kCostOfCrossing * static_cast<double>(crossed + (touches(box, leaders_) ? 1 : 0));
  }

  double height_;
  Box area_;
  std::vector<Box> curve_;
  std::vector<Box> labels_;
  std::vector<Box> leaders_;  // The lines that join labels to their points.
};

}  // namespace

Spot Box::nearest_to(Spot spot) const {
  return {std::clamp(spot.x, left, right), std::clamp(spot.y, top, bottom)};
}

bool Box::overlaps(const Box& other) const {
  return left < other.right && other.left < right && top < other.bottom && other.top < bottom;
}

std::vector<Box> lay_out_labels(const std::vector<LabelledPoint>& points, double height,
                                const Box& area) {
  LabelLayout layout(points, height, area);
  std::vector<Box> boxes;
  boxes.reserve(points.size());
  for (const LabelledPoint& point : points) boxes.push_back(layout.place(point));
  return boxes;
}

}  // namespace gslb::ttl
