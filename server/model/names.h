#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/text.h"

// From names as people type them to names as the Model has them.
namespace gslb::model {

// In lower case, and without a final dot.
inline std::string fold_name(std::string_view name) {
  if (name.ends_with('.')) name.remove_suffix(1);
  return to_lower(name);
}

// Each gives the name folded. A zone may be the root, and a service a wildcard.
Result<std::string> parse_zone_name(std::string_view text);
Result<std::string> parse_service_name(std::string_view text);
Result<std::string> parse_host_name(std::string_view text);
// The name of a region, a pool or an endpoint.
Result<std::string> parse_identifier(std::string_view text);

// Whether `name` is one that `parse` gives.
using NameParser = Result<std::string> (*)(std::string_view);
Status check_folded(const std::string& name, NameParser parse);

// Of regions, services or endpoints.
template <typename Items>
std::vector<std::string_view> names_of(const Items& items) {
  std::vector<std::string_view> names;
  names.reserve(items.size());
  for (const auto& item : items) names.push_back(item.name);
  return names;
}

}  // namespace gslb::model
