#pragma once

#include <string>

namespace gslb::config {

// What `state_dir` is unless the file at `config_path` sets it: the folder that systemd has made
// for the service, or else `state` beside the file. A store that already lies there is never left
// behind.
std::string default_state_dir(const std::string& config_path);

// Where a tool finds the tokens of a daemon with these settings. A tool runs outside the service,
// and so is not told of systemd's folder, which for the packaged unit is `packaged`.
std::string token_folder(const std::string& config_path, const std::string& state_dir,
                         const std::string& packaged = "/var/lib/gslbd");

}  // namespace gslb::config
