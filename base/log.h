#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

namespace gslb {

enum class LogLevel { kInfo, kWarning, kError };

// While one exists, lines go to stderr from a thread of their own. A reader that stalls then costs
// the oldest lines, and never holds up the caller.
class LogSession {
 public:
  LogSession();
  LogSession(const LogSession&) = delete;
  LogSession& operator=(const LogSession&) = delete;
  ~LogSession();
};

// Always one line, whatever `message` holds.
void log_line(LogLevel level, std::string_view message);

template <typename... Args>
void log_info(fmt::format_string<Args...> format, Args&&... args) {
  log_line(LogLevel::kInfo, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void log_warning(fmt::format_string<Args...> format, Args&&... args) {
  log_line(LogLevel::kWarning, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void log_error(fmt::format_string<Args...> format, Args&&... args) {
  log_line(LogLevel::kError, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace gslb
