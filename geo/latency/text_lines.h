#pragma once

#include <algorithm>
#include <string>
#include <string_view>

// What the readers of maps and of samples share.
namespace gslb::geo {

// Takes all that comes before the first character for which `ends` is true.
template <typename Ends>
std::string_view take_before(std::string_view& text, const Ends& ends) {
  const std::string_view taken(text.begin(), std::ranges::find_if(text, ends));
  text.remove_prefix(taken.size());
  return taken;
}

// Also takes its ending, of any system.
inline std::string_view take_line(std::string_view& text) {
  const std::string_view line = take_before(text, [](char c) { return c == '\n' || c == '\r'; });
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

// Spreadsheets and web pages leave no-break spaces, which nobody can see.
inline std::string with_plain_spaces(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\xc2\xa0";
  std::string plain;
  for (size_t at = 0; (at = text.find(kNoBreakSpace)) != std::string_view::npos;) {
    plain.append(text.substr(0, at)) += ' ';
    text.remove_prefix(at + kNoBreakSpace.size());
  }
  plain += text;
  return plain;
}

// In quotes, for a message, however long it is.
inline std::string cited(std::string_view text) {
  constexpr size_t kMostShown = 60;
  return '"' + std::string(text.substr(0, kMostShown)) +
         (text.size() > kMostShown ? "...\"" : "\"");
}

}  // namespace gslb::geo
