#include "base/time.h"

#include <algorithm>
#include <array>
#include <ctime>

#include "base/text.h"

namespace gslb {
namespace {

struct DurationUnit {
  std::string_view suffix;
  Duration length;
};

constexpr std::array<DurationUnit, 5> kDurationUnits{
    {{"d", 24h}, {"h", 1h}, {"m", 1min}, {"s", 1s}, {"ms", 1ms}}};
constexpr Duration kLongestDuration = 24h * 3650;
constexpr std::string_view kNumberCharacters = "0123456789.";

std::string_view take_until(std::string_view& text, size_t end) {
  const std::string_view taken = text.substr(0, end);
  text.remove_prefix(taken.size());
  return taken;
}

std::optional<double> seconds_in_units(std::string_view text) {
  double seconds = 0;
  do {
    const auto count = parse_double(take_until(text, text.find_first_not_of(kNumberCharacters)));
    const std::string suffix =
        to_lower(trim(take_until(text, text.find_first_of(kNumberCharacters))));
    const auto* unit = std::ranges::find(kDurationUnits, suffix, &DurationUnit::suffix);
    if (!count || unit == kDurationUnits.end()) return std::nullopt;
    seconds += *count * to_seconds(unit->length);
  } while (!text.empty());
  return seconds;
}

}  // namespace

Time steady_now() {
  const auto monotonic = [] {
    return std::chrono::floor<Duration>(std::chrono::steady_clock::now().time_since_epoch());
  };
  static const Time origin = wall_now() - monotonic();
  return origin + monotonic();
}

Time wall_now() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

Result<Duration> parse_duration(std::string_view text) {
  text = trim(text);
  if (text.starts_with('-')) return failure("\"{}\" is negative; a duration cannot be", text);
  auto seconds = parse_double(text);
  if (!seconds) seconds = seconds_in_units(text);
  if (!seconds) return failure("\"{}\" is not a duration such as 250ms, 5s, 2m or 1h", text);
  if (*seconds > to_seconds(kLongestDuration)) return failure("\"{}\" is over ten years", text);
  return from_seconds(*seconds);
}

std::string format_duration(Duration duration) {
  if (duration < 0s) return "-" + format_duration(-duration);
  const auto milliseconds = std::chrono::round<std::chrono::milliseconds>(duration);
  if (milliseconds > 0s && milliseconds < 1s) return fmt::format("{}ms", milliseconds.count());
  if (milliseconds < 1min) return fmt::format("{}s", to_seconds(milliseconds));

  std::string text;
  Duration rest = std::chrono::round<std::chrono::seconds>(duration);
  for (const auto& [suffix, length] : kDurationUnits) {
    if (rest >= length) text += fmt::format("{}{}", rest / length, suffix);
    rest %= length;
  }
  return text;
}

Result<Time> parse_rfc3339(std::string_view text) {
  const Error malformed = failure("\"{}\" is not a time such as 2030-01-31T12:00:00Z", text);
  const std::string upper = to_upper(text);
  std::tm civil{};
  const char* const after_seconds = strptime(upper.c_str(), "%Y-%m-%dT%H:%M:%S", &civil);
  if (after_seconds == nullptr) return malformed;

  std::string_view rest = after_seconds;
  const auto fraction = take_until(rest, rest.find_first_not_of(kNumberCharacters));
  const auto part_second = parse_double("0" + std::string(fraction));
  std::tm zone{};
  const char* const end = strptime(rest.data(), "%z", &zone);
  if (!part_second || *part_second >= 1 || end == nullptr || *end != '\0') return malformed;
  return Time(std::chrono::seconds(timegm(&civil) - zone.tm_gmtoff)) + from_seconds(*part_second);
}

std::string format_rfc3339(Time time) {
  const auto whole = std::chrono::floor<std::chrono::seconds>(time);
  const std::time_t seconds = whole.time_since_epoch().count();
  std::tm civil{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &civil));
  return fmt::format("{}.{:03}Z", text.data(), (time - whole) / 1ms);
}

}  // namespace gslb
