#include "zones/file/generate.h"

#include <algorithm>

#include "base/text.h"
#include "zones/file/field_reader.h"

namespace gslb::zones {
namespace {

constexpr size_t kMaxCounterWidth = 127;

std::optional<int64_t> parse_counter(std::string_view text) {
  const auto value = parse_unsigned(text);
  if (!value || *value > INT32_MAX) return std::nullopt;
  return *value;
}

std::optional<int64_t> parse_offset(std::string_view text) {
  const bool negative = text.starts_with('-');
  const auto size = parse_counter(text.substr(negative || text.starts_with('+') ? 1 : 0));
  return size && negative ? -*size : size;
}

// Lowest first and with dots between, as under ip6.arpa. The dots count towards the width.
std::string to_nibbles(uint32_t value, size_t width) {
  std::string text;
  do {
    text += fmt::format("{:x}", value & 0xf);
    value >>= 4;
    if (value != 0 || text.size() < width) text += '.';
  } while (value != 0 || text.size() < width);
  return text;
}

std::string format_counter(int64_t value, size_t width, char base) {
  if (base == 'd') return fmt::format("{:0{}}", value, width);
  const auto bits = static_cast<uint32_t>(value);
  if (base == 'o') return fmt::format("{:0{}o}", bits, width);
  const std::string text =
      to_lower(base) == 'x' ? fmt::format("{:0{}x}", bits, width) : to_nibbles(bits, width);
  return base == to_lower(base) ? text : to_upper(text);
}

}  // namespace

Result<GenerateRange> GenerateRange::parse(std::string_view text) {
  const size_t slash = text.find('/');
  const auto ends = split(text.substr(0, slash), '-');
  const auto start = parse_counter(ends.front());
  const auto stop = ends.size() == 2 ? parse_counter(ends.back()) : std::nullopt;
  const auto step = slash == std::string_view::npos ? 1 : parse_counter(text.substr(slash + 1));
  if (start && stop && step && *start <= *stop && *step > 0) {
    return GenerateRange{*start, *stop, *step};
  }
  return failure("{} is not a rising range such as 1-254 or 0-100/10, within the limit of {}",
                 excerpt(text), INT32_MAX);
}

Result<GenerateTemplate> GenerateTemplate::parse(std::string_view text) {
  GenerateTemplate result;
  while (!text.empty()) {
    std::string& literal =
        result.counters_.empty() ? result.text_before_ : result.counters_.back().text_after;
    size_t length = 1;
    if (text.starts_with("$$")) {
      literal += '$';
      length = 2;
    } else if (text.starts_with("${")) {
      length = std::min(text.find('}'), text.size() - 1) + 1;
      const auto counter = parse_modifiers(text.substr(0, length));
      if (!counter) return counter.error();
      result.counters_.push_back(*counter);
    } else if (text.starts_with('$')) {
      result.counters_.emplace_back();
    } else {
      if (text.starts_with('\\')) length = std::min<size_t>(2, text.size());
      literal += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return result;
}

Result<GenerateTemplate::Counter> GenerateTemplate::parse_modifiers(std::string_view text) {
  const Error malformed = failure(
      "{} is not of the form ${{OFFSET,WIDTH,BASE}}, with a width up to {} and a base of d, o, x, "
      "X, n or N",
      excerpt(text), kMaxCounterWidth);
  if (!text.ends_with('}')) return malformed;
  const auto parts = split(text.substr(2, text.size() - 3), ',');
  const auto offset = parse_offset(parts[0]);
  const auto width = parts.size() > 1 ? parse_unsigned(parts[1]) : 0;
  const std::string_view base = parts.size() > 2 ? parts[2] : "d";
  if (parts.size() > 3 || !offset || !width || *width > kMaxCounterWidth || base.size() != 1 ||
      base.find_first_of("doxXnN") != 0) {
    return malformed;
  }
  return Counter{*offset, *width, base.front()};
}

size_t GenerateTemplate::max_size() const {
  constexpr size_t kLongestNumber = 15;  // Eight nibbles and their dots.
  size_t size = text_before_.size();
  for (const Counter& counter : counters_) {
    size += std::max(counter.width, kLongestNumber) + counter.text_after.size();
  }
  return size;
}

std::string GenerateTemplate::expand(int64_t counter) const {
  std::string text = text_before_;
  for (const Counter& use : counters_) {
    text += format_counter(counter + use.offset, use.width, use.base);
    text += use.text_after;
  }
  return text;
}

}  // namespace gslb::zones
