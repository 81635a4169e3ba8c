#include "base/log.h"

#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <deque>
#include <mutex>
#include <nlohmann/json.hpp>
#include <thread>

#include "base/text.h"

namespace gslb {
namespace {

constexpr size_t kQueuedLogLines = 4096;
constexpr const char* kJsonLoggerName = "json";

// spdlog's own queue takes 400 bytes for each line that it has room for, used or not.
class LogQueue {
 public:
  LogQueue() : thread_([this] { write_lines(); }) {}
  // Waits until the lines that are queued have been written.
  ~LogQueue() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    changed_.notify_one();
    thread_.join();
  }

  void add(std::string line) {
    const std::lock_guard lock(mutex_);
    if (lines_.size() == kQueuedLogLines) lines_.pop_front();
    lines_.push_back(std::move(line));
    changed_.notify_one();
  }

 private:
  void write_lines() {
    for (std::unique_lock lock(mutex_);; lock.lock()) {
      changed_.wait(lock, [this] { return stopping_ || !lines_.empty(); });
      if (lines_.empty()) return;
      const std::string line = std::move(lines_.front());
      lines_.pop_front();
      lock.unlock();
      std::fwrite(line.data(), 1, line.size(), stderr);
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> lines_;
  bool stopping_ = false;
  std::thread thread_;  // Last, since it uses the rest.
};

class QueuedSink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  explicit QueuedSink(std::shared_ptr<LogQueue> queue) : queue_(std::move(queue)) {}

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    spdlog::memory_buf_t line;
    formatter_->format(message, line);
    queue_->add({line.data(), line.size()});
  }
  void flush_() override {}

  std::shared_ptr<LogQueue> queue_;
};

// Null while lines are text.
std::atomic<spdlog::logger*> json_logger = nullptr;

spdlog::level::level_enum to_spdlog(LogLevel level) {
  if (level == LogLevel::kInfo) return spdlog::level::info;
  return level == LogLevel::kWarning ? spdlog::level::warn : spdlog::level::err;
}

std::shared_ptr<spdlog::logger> make_logger(const std::string& name, const std::string& pattern,
                                            const std::shared_ptr<LogQueue>& queue) {
  auto logger = spdlog::create<QueuedSink>(name, queue);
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
  const auto queue = std::make_shared<LogQueue>();
  spdlog::set_default_logger(make_logger("text", "%Y-%m-%dT%H:%M:%S.%eZ %l %v", queue));
  make_logger(kJsonLoggerName, R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})", queue);
}

LogSession::~LogSession() {
  json_logger = nullptr;
  // The queue goes with the last of the loggers.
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
