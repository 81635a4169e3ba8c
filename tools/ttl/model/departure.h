#pragma once

#include <vector>

// Times here are in seconds, and infinite for what never happens.
namespace gslb::ttl {

// A sum of independent waits.
struct Delay {
  double fixed = 0;
  std::vector<double> spreads;  // Each wait is uniform between nothing and this.
  double tail = 0;              // The mean of one more, which is exponential.

  // The chance that it lasts longer than `time`.
  [[nodiscard]] double outlasts(double time) const;
  [[nodiscard]] double mean() const;
  // Leaving the tail aside.
  [[nodiscard]] double longest() const;
};

// When traffic leaves a region: each part of it after a delay of its own.
class Departure {
 public:
  void add(double share, Delay delay);

  [[nodiscard]] double stale_share(double time) const;
  [[nodiscard]] double mean() const;
  // The earliest time by which `share` of the traffic has left.
  [[nodiscard]] double time_to_move(double share) const;

 private:
  struct Part {
    double share;
    Delay delay;
  };
  std::vector<Part> parts_;
};

}  // namespace gslb::ttl
