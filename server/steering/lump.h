#pragma once

#include <array>
#include <cstdint>

#include "server/steering/load_controller.h"

namespace gslb::steering {

// One resolver or subnet that is so much of a region's load that it shows as a step.
struct Lump {
  // It lies between these admit fractions. They are equal while none is known.
  double from = 0;
  double to = 0;
  double size = 0;    // As utilization.
  bool away = false;  // It fits where it went, and is left there. Otherwise it is kept here.
  Duration left{};    // Until it is forgotten.

  [[nodiscard]] bool known() const { return from < to; }
  [[nodiscard]] bool kept() const { return known() && !away; }
  [[nodiscard]] double highest_admit() const { return known() && away ? from : 1; }
};

// Whether load has just stepped up in a region to which this one sheds, and with what result.
enum class Landing : uint8_t { kNone, kFits, kOverloads };

// Finds a lump by the large step that a small cut causes, so that it is not passed to and fro.
class LumpWatch {
 public:
  Lump lump;

  // `admit` is the fraction that led to the reading.
  void observe(double admit, const LoadReading& reading, Landing landing, Priorities priorities);

 private:
  void remember(double admit, const LoadReading& reading);
  void age(double admit, const LoadReading& reading);
  void settle(Landing landing, const LoadReading& reading);

  // Samples of the admit fraction, newest first, as far back as a cached answer can date.
  std::array<double, 8> admits_{};
  Duration since_sample_{};
  double utilization_ = 0;
  Lump suspect_;  // Its load has left, and has not yet been seen to arrive.
};

}  // namespace gslb::steering
