#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

// The parts of BIND's `$GENERATE RANGE OWNER [TTL] [CLASS] TYPE DATA`.
namespace gslb::zones {

struct GenerateRange {
  // START-STOP or START-STOP/STEP.
  static Result<GenerateRange> parse(std::string_view text);

  [[nodiscard]] size_t count() const { return (stop - start) / step + 1; }

  int64_t start;
  int64_t stop;
  int64_t step;
};

// Text in which `$` and `${OFFSET,WIDTH,BASE}` stand for the counter.
class GenerateTemplate {
 public:
  static Result<GenerateTemplate> parse(std::string_view text);

  // No expansion is longer.
  [[nodiscard]] size_t max_size() const;
  [[nodiscard]] std::string expand(int64_t counter) const;

 private:
  struct Counter {
    int64_t offset = 0;
    size_t width = 0;
    char base = 'd';
    std::string text_after;
  };

  static Result<Counter> parse_modifiers(std::string_view text);

  std::string text_before_;
  std::vector<Counter> counters_;
};

}  // namespace gslb::zones
