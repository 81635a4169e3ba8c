#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "server/latency/batch.h"

namespace gslb::ctl {

// The samples in one line of a beacon's log, with the address cut to its subnet:
//
//   49.36.100.0 23512                              timed by the server of `region`, in microseconds
//   49.36.100.0 ?ap-south-1=23.5&eu-west-1=140     timed by the browser, in milliseconds
//
// Any visitor can write what follows the question mark, so no error repeats any of the line.
Result<std::vector<latency::Sample>> parse_sample_line(std::string_view line,
                                                       const std::string& region);

}  // namespace gslb::ctl
