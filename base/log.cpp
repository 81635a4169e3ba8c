#include "base/log.h"

#include <spdlog/async.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <array>
#include <atomic>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace gslb {
namespace {

constexpr size_t kQueuedLogLines = 4096;
constexpr const char* kJsonLoggerName = "json";

// Null while lines are text. Each format has a logger of its own, so that lines which are queued
// when the format changes keep theirs.
std::atomic<spdlog::logger*> json_logger = nullptr;

spdlog::level::level_enum to_spdlog(LogLevel level) {
  if (level == LogLevel::kInfo) return spdlog::level::info;
  return level == LogLevel::kWarning ? spdlog::level::warn : spdlog::level::err;
}

std::shared_ptr<spdlog::logger> make_logger(const std::string& name, const std::string& pattern) {
  auto logger = spdlog::create_async_nb<spdlog::sinks::stderr_sink_mt>(name);
  logger->set_pattern(pattern, spdlog::pattern_time_type::utc);
  return logger;
}

// The members of an object, without its braces.
std::string json_members(std::string_view message, std::span<const LogField> fields) {
  nlohmann::ordered_json object{{"message", message}};
  for (const LogField& field : fields) {
    if (const auto* number = std::get_if<int64_t>(&field.value)) {
      object[std::string(field.name)] = *number;
    } else if (const auto text = std::get<std::string_view>(field.value); !text.empty()) {
      object[std::string(field.name)] = text;
    }
  }
  const std::string text = object.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
  return text.substr(1, text.size() - 2);
}

}  // namespace

LogSession::LogSession() {
  spdlog::init_thread_pool(kQueuedLogLines, 1);
  spdlog::set_default_logger(make_logger("text", "%Y-%m-%dT%H:%M:%S.%eZ %l %v"));
  make_logger(kJsonLoggerName, R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})");
}

LogSession::~LogSession() {
  json_logger = nullptr;
  // They are freed only once the log's thread has been joined. Otherwise the order rests on counts
  // inside spdlog, which ThreadSanitizer cannot see.
  const std::array loggers{spdlog::default_logger(), spdlog::get(kJsonLoggerName)};
  spdlog::shutdown();
}

void set_log_format(LogFormat format) {
  json_logger = format == LogFormat::kJson ? spdlog::get(kJsonLoggerName).get() : nullptr;
}

void log_line(LogLevel level, std::string_view message, std::span<const LogField> fields) {
  if (spdlog::logger* const json = json_logger) {
    json->log(to_spdlog(level), json_members(message, fields));
  } else if (spdlog::logger* const text = spdlog::default_logger_raw()) {
    text->log(to_spdlog(level), escape_controls(message));
  }
}

}  // namespace gslb
