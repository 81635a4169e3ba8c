#include "server/sources/config/environment.h"

#include <cstdlib>

#include "base/text.h"

namespace gslb::config {

Result<std::string> expand_variables(std::string_view text) {
  constexpr std::string_view kOpening = "${";
  std::string expanded;
  for (size_t start = text.find(kOpening); start != text.npos; start = text.find(kOpening)) {
    expanded += text.substr(0, start);
    text.remove_prefix(start + kOpening.size());
    const size_t end = text.find('}');
    if (end == text.npos || end == 0) return failure("a variable is written as ${{NAME}}");
    const std::string name(text.substr(0, end));
    const char* const value = std::getenv(name.c_str());
    if (value == nullptr || trim(value).empty()) {
      return failure("the environment variable {} is {}", name,
                     value == nullptr ? "not set" : "empty");
    }
    expanded += trim(value);
    text.remove_prefix(end + 1);
  }
  return expanded.append(text);
}

}  // namespace gslb::config
