#include "base/token_file.h"

#include <algorithm>

#include "base/byte_order_mark.h"
#include "base/file.h"
#include "base/text.h"

namespace gslb {

bool is_token(std::string_view text) {
  return !text.empty() && text.size() <= kMaxTokenBytes &&
         std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; });
}

Result<std::string> read_token(const std::string& path) {
  const Result<std::string> content = read_file(path, kMaxTokenBytes);
  if (!content) return content.error();
  if (is_marked_utf16(*content)) return failure("{}: {}", path, kUtf16Advice);
  const std::string_view token = trim(without_byte_order_mark(*content));
  if (!is_token(token)) return failure("{} must hold one word of ASCII text", path);
  return std::string(token);
}

}  // namespace gslb
