#include "server/sources/config/yaml_source.h"

#include <algorithm>

#include "base/byte_order_mark.h"
#include "base/text.h"

namespace gslb::config {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

TextPosition position_at(int line, size_t offset) { return {line, static_cast<int>(offset) + 1}; }

bool is_quote(char c) { return c == '"' || c == '\''; }

size_t closing_quote(std::string_view line, size_t from, char quote) {
  for (size_t i = from; i < line.size(); ++i) {
    const bool escape = quote == '"' ? line[i] == '\\' : line.substr(i, 2) == "''";
    if (escape) {
      ++i;
    } else if (line[i] == quote) {
      return i;
    }
  }
  return kNowhere;
}

// The line without its comment, and with quoted text blanked out. A quote that is not closed stays,
// as the last character.
std::string unquoted_part(std::string_view line) {
  std::string bare;
  char previous = ':';
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (c == '#' && (i == 0 || line[i - 1] == ' ')) break;
    if (is_quote(c) && std::string_view(":-[{,").find(previous) != kNowhere) {
      i = closing_quote(line, i + 1, c);
      if (i == kNowhere) return bare + c;
      bare.resize(i + 1, ' ');
    } else {
      bare += is_quote(c) ? ' ' : c;
    }
    if (c != ' ') previous = c;
  }
  return bare;
}

YamlFault unclosed_quote(TextPosition where, char quote) {
  return {where, fmt::format("this quote is not closed; end the value with {}", quote)};
}

YamlFault needs_quotes(TextPosition where, std::string_view token, std::string_view reason) {
  return {where, fmt::format("{}; put it in quotes: \"{}\"", reason, token)};
}

// As in `listen: [::]:53`.
std::optional<YamlFault> bare_socket_address(std::string_view bare, int line) {
  const size_t close = bare.find("]:");
  const size_t open = close == kNowhere ? kNowhere : bare.rfind('[', close);
  if (open == kNowhere || bare.find(':', open) > close) return std::nullopt;
  const size_t end = bare.find_first_not_of("0123456789", close + 2);
  return needs_quotes(position_at(line, open), bare.substr(open, end - open),
                      "YAML reads the [ of this address as the start of a list");
}

std::optional<YamlFault> bare_wildcard(std::string_view bare, int line) {
  const size_t star = bare.find("*.");
  if (star == kNowhere) return std::nullopt;
  const size_t end = bare.find_first_of(": ,]}", star);
  return needs_quotes(position_at(line, star), bare.substr(star, end - star),
                      "YAML reads the * of this name as an alias");
}

}  // namespace

Result<YamlSource> YamlSource::decode(std::string_view bytes) {
  if (is_marked_utf16(bytes)) return Error{kUtf16Advice};
  return YamlSource(without_byte_order_mark(bytes));
}

YamlSource::YamlSource(std::string_view utf8) : given_(utf8) {
  if (utf8.find('\r') != kNowhere) {
    converted_.reserve(utf8.size());
    char previous = '\0';
    for (const char c : utf8) {
      if (c != '\n' || previous != '\r') converted_ += c == '\r' ? '\n' : c;
      previous = c;
    }
  }
  line_count_ = position(text().size()).line;
  latest_ = {.number = 1, .end = std::min(text().find('\n'), text().size())};
}

TextPosition YamlSource::position(size_t offset) const {
  const std::string_view before = text().substr(0, offset);
  return position_at(static_cast<int>(std::ranges::count(before, '\n')) + 1,
                     offset - (before.rfind('\n') + 1));
}

std::string_view YamlSource::line(int number) const {
  if (number < 1 || number > line_count()) return {};
  const std::string_view whole = text();
  for (; latest_.number < number; ++latest_.number) {
    latest_.start = latest_.end + 1;
    latest_.end = std::min(whole.find('\n', latest_.start), whole.size());
  }
  for (; latest_.number > number; --latest_.number) {
    latest_.end = latest_.start - 1;
    latest_.start = whole.substr(0, latest_.end).rfind('\n') + 1;
  }
  return whole.substr(latest_.start, latest_.end - latest_.start);
}

std::optional<YamlFault> YamlSource::invisible_character() const {
  const auto is_control = [](uint8_t byte) { return byte < 0x20 && byte != '\t'; };
  for (int number = 1; number <= line_count(); ++number) {
    const std::string_view content = line(number);
    if (const auto* control = std::ranges::find_if(content, is_control); control != content.end()) {
      return YamlFault{position_at(number, control - content.begin()),
                       fmt::format("control character {}; the file must be plain text", *control)};
    }
    constexpr std::string_view kNoBreakSpace = "\xc2\xa0";
    if (content.find(kNoBreakSpace) == kNowhere) continue;
    if (const size_t space = unquoted_part(content).find(kNoBreakSpace); space != kNowhere) {
      return YamlFault{position_at(number, space),
                       "this is a no-break space, as pasted from a page; use an ordinary one"};
    }
  }
  return std::nullopt;
}

std::optional<YamlFault> YamlSource::runaway_quote(TextPosition start) const {
  const std::string_view first = line(start.line);
  size_t offset = start.column - 1;
  // An anchor and a tag may come first.
  while (offset < first.size() && (first[offset] == '&' || first[offset] == '!')) {
    offset = first.find_first_not_of(' ', first.find(' ', offset));
  }
  if (offset >= first.size() || !is_quote(first[offset])) return std::nullopt;
  const char quote = first[offset];
  if (closing_quote(first, offset + 1, quote) != kNowhere) return std::nullopt;

  // Text that is wrapped on purpose goes on further to the right.
  const size_t indent = first.find_first_not_of(' ');
  for (int number = start.line + 1; number <= line_count(); ++number) {
    const std::string_view next = line(number);
    if (next.find_first_not_of(' ') <= indent) break;
    if (closing_quote(next, 0, quote) != kNowhere) return std::nullopt;
  }
  return unclosed_quote(position_at(start.line, offset), quote);
}

std::optional<YamlFault> YamlSource::likely_cause(TextPosition where, int sound_line) const {
  for (int number = sound_line; number <= std::min(where.line, line_count()); ++number) {
    const std::string bare = unquoted_part(line(number));
    if (!bare.empty() && is_quote(bare.back())) {
      return unclosed_quote(position_at(number, bare.size() - 1), bare.back());
    }
  }
  const std::string_view content = line(where.line);
  const size_t tab = content.substr(0, content.find_first_not_of(" \t-")).find('\t');
  if (tab != kNowhere) {
    return YamlFault{position_at(where.line, tab), "this line is indented with a tab; use spaces"};
  }
  const std::string bare = unquoted_part(content);
  if (bare.starts_with("```")) return YamlFault{where, "this is Markdown's code fence; remove it"};
  if (auto fault = bare_socket_address(bare, where.line)) return fault;
  return bare_wildcard(bare, where.line);
}

}  // namespace gslb::config
