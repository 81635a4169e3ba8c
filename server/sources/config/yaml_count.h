#pragma once

#include <cstddef>
#include <string_view>

namespace gslb::config {

struct YamlCount {
  size_t values = 0;
  size_t end = 0;  // The offset at which counting stopped.
};

// Counts keys and values from the punctuation alone, many times faster than they can be parsed,
// and stops once past `most`. An alias counts as one. For a well-formed document with "\n" between
// its lines the count is never too high, and it is exact for the usual ways of writing one.
YamlCount count_yaml_values(std::string_view text, size_t most);

}  // namespace gslb::config
