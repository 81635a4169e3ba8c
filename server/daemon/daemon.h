#pragma once

#include <string>

namespace gslb::daemon {

enum class Start { kAfresh, kReplacing };

// Serves the configuration at `path` until told to stop, or replaced. Returns the exit status.
int run_daemon(const std::string& path, Start start);

}  // namespace gslb::daemon
