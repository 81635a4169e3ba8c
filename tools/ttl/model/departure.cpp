#include "tools/ttl/model/departure.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>

namespace gslb::ttl {
namespace {

double sum_of(std::span<const double> values) { return std::reduce(values.begin(), values.end()); }

// The chance that a sum of uniform waits exceeds a time, by inclusion and exclusion.
class UniformSum {
 public:
  explicit UniformSum(std::span<const double> spreads) {
    // The terms cancel too badly when one wait is tiny beside the rest, so it counts as its mean.
    const double negligible = 1e-4 * sum_of(spreads);
    for (const double spread : spreads) {
      if (spread > negligible) {
        widths_.push_back(spread);
        volume_ *= spread * static_cast<double>(widths_.size());
      } else {
        start_ += spread / 2;
      }
    }
    end_ = start_ + sum_of(widths_);
  }

  [[nodiscard]] double end() const { return end_; }

  [[nodiscard]] double outlasts(double time) const {
    if (time >= end_) return 0;
    if (time <= start_) return 1;
    long double passed = 0;
    for (unsigned subset = 0; subset < 1U << widths_.size(); ++subset) {
      long double beyond = time - start_;
      for (size_t bit = 0; bit < widths_.size(); ++bit)
        beyond -= (subset >> bit & 1) * widths_[bit];
      if (beyond <= 0) continue;
      long double term = std::popcount(subset) % 2 == 0 ? 1 : -1;
      for (size_t power = 0; power < widths_.size(); ++power) term *= beyond;
      passed += term;
    }
    return std::clamp(static_cast<double>(1 - passed / volume_), 0.0, 1.0);
  }

 private:
  std::vector<double> widths_;
  long double volume_ = 1;  // n! times the product of the widths.
  double start_ = 0;
  double end_ = 0;
};

}  // namespace

double Delay::outlasts(double time) const {
  const double since = time - fixed;
  if (since < 0 || std::isinf(tail)) return 1;
  const UniformSum bounded(spreads);
  if (tail == 0) return bounded.outlasts(since);

  // Either the exponential wait takes all the time, or it leaves some for the others to outlast.
  constexpr int kSlices = 64;
  constexpr double kTailsThatMatter = 12;
  const double first = std::max(0.0, since - bounded.end());
  const double slice = std::min(since - first, kTailsThatMatter * tail) / kSlices;
  double chance = std::exp(-since / tail);
  for (int index = 0; index < kSlices; ++index) {
    const double from = first + index * slice;
    const double likelihood = std::exp(-from / tail) - std::exp(-(from + slice) / tail);
    chance += likelihood * bounded.outlasts(since - from - slice / 2);
  }
  return chance;
}

double Delay::mean() const { return fixed + sum_of(spreads) / 2 + tail; }

double Delay::longest() const { return fixed + sum_of(spreads); }

void Departure::add(double share, Delay delay) {
  if (share > 0) parts_.push_back({share, std::move(delay)});
}

double Departure::stale_share(double time) const {
  double stale = 0;
  for (const Part& part : parts_) stale += part.share * part.delay.outlasts(time);
  return std::min(stale, 1.0);
}

double Departure::mean() const {
  double mean = 0;
  for (const Part& part : parts_) mean += part.share * part.delay.mean();
  return mean;
}

double Departure::time_to_move(double share) const {
  constexpr double kLongestTime = 1e10;
  constexpr double kPrecision = 1e-4;
  constexpr double kRounding = 1e-12;
  const auto has_moved = [&](double time) { return stale_share(time) <= 1 - share + kRounding; };
  if (!has_moved(kLongestTime)) return std::numeric_limits<double>::infinity();
  double early = 0;
  double late = kLongestTime;
  while (late - early > kPrecision) {
    const double middle = std::midpoint(early, late);
    (has_moved(middle) ? late : early) = middle;
  }
  return late;
}

}  // namespace gslb::ttl
