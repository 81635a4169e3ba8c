#pragma once

#include <cstdint>

#include "base/hash.h"

namespace gslb {

// A seeded SplitMix64 stream for jitter, simulations and tests. Not for secrets.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(mix(seed)) {}

  uint64_t next() { return mix(state_ += 0x9e3779b97f4a7c15); }
  uint64_t below(uint64_t bound) { return next() % bound; }
  double unit() { return to_unit_interval(next()); }
  double between(double low, double high) { return low + (high - low) * unit(); }
  bool chance(double probability) { return unit() < probability; }

 private:
  uint64_t state_;
};

}  // namespace gslb
