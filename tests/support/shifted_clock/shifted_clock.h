#pragma once

#include <chrono>

#include "tests/support/must.h"
#include "tests/support/process.h"
#include "tests/support/temp_folder.h"

namespace gslb::test {

// A wall clock for the programs that are started with options(). The kernel still stamps packets
// by the machine's, so gslbd needs `shed_load: false`, or would take every query for an old one.
class ShiftedClock {
 public:
  explicit ShiftedClock(std::chrono::seconds ahead = 0s) { set(ahead); }

  // Steps it, as NTP would, to that far ahead of the machine's.
  void set(std::chrono::seconds ahead) const {
    const int64_t seconds = ahead.count();
    must(replace_file(path_, {reinterpret_cast<const char*>(&seconds), sizeof seconds}));
  }

  [[nodiscard]] ProcessOptions options() const {
    return {.environment = {"LD_PRELOAD=" GSLB_SHIFTED_CLOCK, "GSLB_CLOCK_SHIFT=" + path_}};
  }

 private:
  TempFolder folder_;
  std::string path_ = folder_.path("shift");
};

}  // namespace gslb::test
