#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "base/result.h"

namespace gslb {

using namespace std::chrono_literals;

using Duration = std::chrono::microseconds;
// Since the Unix epoch, so that a time means the same after a restart and on another nameserver.
using Time = std::chrono::sys_time<Duration>;

inline constexpr Time kNever = Time::max();

// The wall clock as it stood at the first call, plus monotonic time since: it never steps.
Time steady_now();
// For times that other parties judge, such as those in cookies and signatures.
Time wall_now();

constexpr double to_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}
constexpr Duration from_seconds(double seconds) {
  return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

// "250ms", "1.5s", "2m", "1h30m", "7d"; a bare number is seconds. At most ten years.
Result<Duration> parse_duration(std::string_view text);
// A short form that parse_duration reads: exact to the millisecond below a minute, else the second.
std::string format_duration(Duration duration);

Result<Time> parse_rfc3339(std::string_view text);
// In UTC, to the millisecond.
std::string format_rfc3339(Time time);

}  // namespace gslb
