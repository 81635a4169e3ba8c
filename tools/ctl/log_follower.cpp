#include "tools/ctl/log_follower.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

namespace gslb::ctl {
namespace {

constexpr size_t kLogBytesCompared = 256;

std::string bytes_before_position(const FileDescriptor& file, size_t most) {
  const off_t position = lseek(file.get(), 0, SEEK_CUR);
  std::string bytes(std::min<size_t>(most, position), '\0');
  const ssize_t count = pread(file.get(), bytes.data(), bytes.size(), position - std::ssize(bytes));
  bytes.resize(std::max<ssize_t>(count, 0));
  return bytes;
}

}  // namespace

Result<LogFollower> LogFollower::open(const std::string& path, Options options) {
  LogFollower log;
  const bool is_standard_input = path == "-";
  log.path_ = is_standard_input ? "standard input" : path;
  log.input_ = FileDescriptor(is_standard_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                                : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat about {};
  if (!log.input_ || fstat(log.input_.get(), &about) != 0) {
    return system_failure("cannot read " + log.path_);
  }
  log.is_file_ = S_ISREG(about.st_mode);
  log.stops_at_end_ = options.stop_at_end || is_standard_input || !log.is_file_;
  if (options.from_end && log.is_file_) log.skip_to_end();
  return log;
}

void LogFollower::skip_to_end() {
  lseek(input_.get(), 0, SEEK_END);
  last_read_ = bytes_before_position(input_, kLogBytesCompared);
  is_mid_line_ = !last_read_.empty() && !last_read_.ends_with('\n');
}

Result<LogFollower::Progress> LogFollower::read(const OnLine& on_line) {
  if (pollfd ready{input_.get(), POLLIN}; poll(&ready, 1, 0) <= 0) return Progress::kIdle;
  if (is_file_ && was_truncated()) start_over();
  // Before the read, so that what was written to the old file until then is not missed.
  const bool is_rotated = !stops_at_end_ && has_successor();

  std::array<char, 32768> block;
  const ssize_t count = ::read(input_.get(), block.data(), block.size());
  if (count < 0) return system_failure("cannot read " + path_);
  if (count > 0) {
    split({block.data(), static_cast<size_t>(count)}, on_line);
    return Progress::kRead;
  }
  if (!stops_at_end_ && !is_rotated) return Progress::kIdle;
  end_line(on_line);
  if (stops_at_end_) return Progress::kEnded;
  input_ = FileDescriptor(::open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  if (!input_) return system_failure("cannot read the new " + path_);
  start_over();
  return Progress::kRead;
}

void LogFollower::split(std::string_view block, const OnLine& on_line) {
  last_read_ = block.substr(block.size() - std::min(block.size(), kLogBytesCompared));
  for (const char c : block) {
    if (c == '\n' || c == '\r') {
      end_line(on_line);
    } else if (c != '\0' && line_.size() < kLongestLine) {
      // A writer that does not append leaves a hole of zeros when its file is truncated.
      line_ += c;
    }
  }
}

void LogFollower::end_line(const OnLine& on_line) {
  if (!std::exchange(is_mid_line_, false) && !line_.empty()) on_line(line_);
  line_.clear();
}

// The size would not tell, once the file has grown again.
bool LogFollower::was_truncated() const {
  return bytes_before_position(input_, last_read_.size()) != last_read_;
}

// A server goes on writing to a renamed file until it is told, so an empty one is no successor yet.
bool LogFollower::has_successor() const {
  struct stat ours {};
  struct stat named {};
  if (fstat(input_.get(), &ours) != 0 || stat(path_.c_str(), &named) != 0) return false;
  return named.st_size > 0 && (named.st_ino != ours.st_ino || named.st_dev != ours.st_dev);
}

void LogFollower::start_over() {
  lseek(input_.get(), 0, SEEK_SET);
  last_read_.clear();
  line_.clear();
  is_mid_line_ = false;
}

}  // namespace gslb::ctl
