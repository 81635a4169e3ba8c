#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/file.h"

namespace gslb::ctl {

// Reads the lines of a log as they are written, through rotation and truncation. It never waits.
class LogFollower {
 public:
  static constexpr size_t kLongestLine = 4096;
  // A longer line is given as its first kLongestLine bytes.
  using OnLine = std::function<void(std::string_view)>;

  struct Options {
    bool from_end = false;
    bool stop_at_end = false;  // As a pipe always does.
  };
  enum class Progress : uint8_t { kRead, kIdle, kEnded };

  // "-" is standard input.
  static Result<LogFollower> open(const std::string& path, Options options);

  // Reads one block, if there is one.
  Result<Progress> read(const OnLine& on_line);

  // What to poll while it is idle; -1 for a file, which always counts as ready.
  [[nodiscard]] int pipe() const { return is_file_ ? -1 : input_.get(); }
  // Whether reading on would come to an end without waiting for any writer.
  [[nodiscard]] bool is_finite() const { return is_file_ && stops_at_end_; }

 private:
  void split(std::string_view block, const OnLine& on_line);
  void end_line(const OnLine& on_line);
  [[nodiscard]] bool was_truncated() const;
  [[nodiscard]] bool has_successor() const;
  void skip_to_end();
  void start_over();

  std::string path_;
  FileDescriptor input_;
  bool is_file_ = false;
  bool stops_at_end_ = false;
  std::string last_read_;     // The bytes just before the position in the file.
  std::string line_;          // So far.
  bool is_mid_line_ = false;  // Its start was passed over.
};

}  // namespace gslb::ctl
