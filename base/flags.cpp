#include "base/flags.h"

#include "base/text.h"

namespace gslb {

std::optional<std::string> Flags::text(const std::string& flag) const {
  return has(flag) ? std::optional(values_.at(flag).back()) : std::nullopt;
}

std::optional<Duration> Flags::duration(const std::string& flag, Duration least, Duration most) {
  return parse(flag,
               [&](std::string_view text) { return parse_duration_within(text, least, most); });
}

std::optional<double> Flags::number(const std::string& flag, double least, double most) {
  return parse(flag, [&](std::string_view text) -> Result<double> {
    const auto value = parse_double(text);
    if (value && *value >= least && *value <= most) return *value;
    return failure("\"{}\" is not a number from {:g} to {:g}", text, least, most);
  });
}

std::optional<uint64_t> Flags::integer(const std::string& flag, uint64_t least, uint64_t most) {
  return parse(flag, [&](std::string_view text) -> Result<uint64_t> {
    const auto value = parse_unsigned(text);
    if (value && *value >= least && *value <= most) return *value;
    return failure("\"{}\" is not a whole number from {} to {}", text, least, most);
  });
}

void Flags::refuse(std::string_view flag, std::string_view why) {
  if (!error_) error_ = failure("{}: {}", flag, why);
}

Result<Duration> parse_duration_within(std::string_view text, Duration least, Duration most) {
  Result<Duration> value = parse_duration(text);
  if (!value || (*value >= least && *value <= most)) return value;
  return failure("\"{}\" is not from {} to {}", text, format_duration(least),
                 format_duration(most));
}

}  // namespace gslb
