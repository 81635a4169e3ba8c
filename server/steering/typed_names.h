#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

// From names as people type them to names as a Plan has them.
namespace gslb {

// In lower case, and without a final dot.
inline std::string fold_name(std::string_view name) {
  if (name.ends_with('.')) name.remove_suffix(1);
  return to_lower(name);
}

// Of regions, services or endpoints.
template <typename Named>
std::vector<std::string_view> names_of(const std::vector<Named>& items) {
  std::vector<std::string_view> names;
  names.reserve(items.size());
  for (const Named& item : items) names.push_back(item.name);
  return names;
}

}  // namespace gslb
