#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "base/result.h"

namespace gslb::ctl {

// Follows redirects and the proxy variables, unpacks gzip, and draws a progress bar if stderr is a
// terminal. Gives nothing if the server has no such file.
Result<std::optional<std::string>> download(const std::string& url, size_t max_bytes);

}  // namespace gslb::ctl
