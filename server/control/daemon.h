#pragma once

#include <string>

namespace gslb {

// Serves the configuration at `path` until told to stop. Returns the exit status.
int run_daemon(const std::string& path);

}  // namespace gslb
