#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <variant>

namespace gslb {

enum class LogLevel { kInfo, kWarning, kError };
enum class LogFormat { kText, kJson };

// Repeats a part of the message for programs to read. It is shown only in JSON, and not if empty.
struct LogField {
  std::string_view name;
  std::variant<std::string_view, int64_t> value;
};

// While one exists, lines go to stderr from a thread of their own. A reader that stalls then costs
// the oldest lines, and never holds up the caller.
class LogSession {
 public:
  LogSession();
  LogSession(const LogSession&) = delete;
  LogSession& operator=(const LogSession&) = delete;
  ~LogSession();
};

// For the lines that follow in this session, which begins with text.
void set_log_format(LogFormat format);

// Always one line, whatever `message` holds.
void log_line(LogLevel level, std::string_view message, std::span<const LogField> fields = {});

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
