#pragma once

#include <string_view>

// What Windows programs put at the start of a text file.
namespace gslb {

constexpr std::string_view without_byte_order_mark(std::string_view utf8) {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  return utf8.substr(utf8.starts_with(kMark) ? kMark.size() : 0);
}

constexpr bool is_marked_utf16(std::string_view bytes) {
  return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
}

inline constexpr const char* kUtf16Advice = "the file is UTF-16; save it as UTF-8";

}  // namespace gslb
