#pragma once

#include <vector>

// Where to write the labels of a curve's points. Measures are in pixels, and y grows downwards.
namespace gslb::ttl {

struct Spot {
  double x = 0;
  double y = 0;
};

struct Box {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;

  [[nodiscard]] Spot nearest_to(Spot spot) const;
  [[nodiscard]] bool overlaps(const Box& other) const;
};

struct LabelledPoint {
  Spot at;
  double label_width = 0;
};

// A box within `area` for each point, as near to it as it can be while clear of the other boxes and
// of the curve through the points. That always succeeds for the few dozen points that a chart has.
std::vector<Box> lay_out_labels(const std::vector<LabelledPoint>& points, double height,
                                const Box& area);

}  // namespace gslb::ttl
