#include "base/token_file.h"

#include <algorithm>

#include "base/byte_order_mark.h"
#include "base/file.h"
#include "base/text.h"

namespace gslb {

Result<std::string> read_token(const std::string& path) {
  constexpr size_t kMaxBytes = 4096;
  const Result<std::string> content = read_file(path, kMaxBytes);
  if (!content) return content.error();
  const std::string_view token = trim(without_byte_order_mark(*content));
  if (token.empty() || !std::ranges::all_of(token, [](char c) { return c > ' ' && c <= '~'; })) {
    return failure("{} must hold one word of ASCII text", path);
  }
  return std::string(token);
}

}  // namespace gslb
