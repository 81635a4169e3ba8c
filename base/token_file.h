#pragma once

#include <string>

#include "base/result.h"

namespace gslb {

// The one word of printable ASCII that the file holds. No error repeats any of its content.
Result<std::string> read_token(const std::string& path);

}  // namespace gslb
