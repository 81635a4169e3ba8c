#pragma once

#include <cstdlib>
#include <string>

namespace gslb::test {

// The number in the environment variable `name`, or else `usual`.
inline int rounds_from(const char* name, int usual) {
  const char* set = std::getenv(name);
  return set == nullptr ? usual : std::stoi(set);
}

// How many random histories a property test lives through.
inline int seed_count(int usual) { return rounds_from("GSLB_SEEDS", usual); }

}  // namespace gslb::test
