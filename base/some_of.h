#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <string>

#include "base/text.h"

namespace gslb {

// As in "a, b, c and 4 more", for lists that must not bury the rest of a message.
inline std::string some_of(std::span<const std::string> names, size_t most = 3) {
  const std::string named = join(names.first(std::min(names.size(), most)), ", ");
  return names.size() > most ? fmt::format("{} and {} more", named, names.size() - most) : named;
}

}  // namespace gslb
