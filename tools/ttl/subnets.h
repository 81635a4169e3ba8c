#pragma once

#include <span>
#include <vector>

#include "base/ip.h"

namespace gslb::ttl {

// Up to `count` /24s or /48s, spread evenly over each block in turn, and at least one of each. A
// smaller block stands for itself. Without blocks, they are from all over public IPv4 space.
std::vector<Prefix> sample_subnets(std::span<const Prefix> blocks, size_t count);

}  // namespace gslb::ttl
