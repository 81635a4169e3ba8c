#include "base/log.h"

#include <spdlog/async.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "base/text.h"

namespace gslb {
namespace {

constexpr size_t kQueuedLogLines = 4096;

spdlog::level::level_enum to_spdlog(LogLevel level) {
  if (level == LogLevel::kInfo) return spdlog::level::info;
  return level == LogLevel::kWarning ? spdlog::level::warn : spdlog::level::err;
}

}  // namespace

LogSession::LogSession() {
  spdlog::init_thread_pool(kQueuedLogLines, 1);
  spdlog::set_default_logger(spdlog::create_async_nb<spdlog::sinks::stderr_sink_mt>("gslb"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
}

LogSession::~LogSession() { spdlog::shutdown(); }

void log_line(LogLevel level, std::string_view message) {
  spdlog::logger* const logger = spdlog::default_logger_raw();
  if (logger != nullptr) logger->log(to_spdlog(level), escape_controls(message));
}

}  // namespace gslb
