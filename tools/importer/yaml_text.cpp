#include "tools/importer/yaml_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <vector>

#include "base/text.h"

namespace gslb::importer {

std::string scalar(std::string_view text) {
  const auto is_plain = [](uint8_t c) {
    return std::isalnum(c) != 0 || c == '_' || c == '/' || c == '.' || c == '-';
  };
  if (!text.empty() && text.front() != '-' && text.front() != '.' &&
      !equal_ignoring_case(text, "null") && std::ranges::all_of(text, is_plain)) {
    return std::string(text);
  }
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return escape_controls(quoted) + '"';
}

std::string flow_list(std::span<const std::string> items) {
  std::vector<std::string> scalars;
  for (const std::string& item : items) scalars.push_back(scalar(item));
  return scalars.size() == 1 ? scalars.front() : fmt::format("[{}]", join(scalars, ", "));
}

}  // namespace gslb::importer
