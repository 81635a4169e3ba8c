#pragma once

#include <optional>
#include <string>

namespace gslb::net {

// How many processors' worth of time this process may use, by the strictest quota of its control
// group and those above it, in cgroup v1 or v2. Nothing without a quota. `root` goes before /proc
// and the mount points.
std::optional<double> cpu_quota(const std::string& root = "");

}  // namespace gslb::net
