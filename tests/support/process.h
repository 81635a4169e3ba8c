#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "tests/support/wait.h"

namespace gslb::test {

// The program, as a path or a name to find in PATH, and then its arguments.
using Command = std::vector<std::string>;

struct ProcessOptions {
  std::vector<std::string> environment;  // "NAME=value", over this process's own.
  std::string folder;                    // Where it runs, if not here.
  std::string input;                     // All of its standard input.
};

// A child with its output captured. It is killed, with its own children, on destruction; and by
// the kernel when the thread that started it ends, so a crashed test leaves nothing running.
class Process {
 public:
  explicit Process(const Command& command, const ProcessOptions& options = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] pid_t id() const { return id_; }
  [[nodiscard]] bool running() const { return !status(); }
  // As in the shell, 128 plus the signal's number if one ended it. Nothing while it runs.
  [[nodiscard]] std::optional<int> status() const;

  // What it has written so far: to stdout, to stderr, and the one followed by the other.
  [[nodiscard]] std::string out() const;
  [[nodiscard]] std::string err() const;
  [[nodiscard]] std::string output() const { return out() + err(); }

  void signal(int number) const;
  // These return the status, and throw if it is still running after the wait. stop() sends SIGTERM.
  int wait(Duration timeout = kPatience) const;
  int stop() const;

  // Waits until output() holds `text` that many times; false at once if it has ended without.
  [[nodiscard]] bool wait_for(std::string_view text, int times = 1) const;

 private:
  std::string name_;
  FileDescriptor out_;
  FileDescriptor err_;
  pid_t id_ = 0;
};

struct Finished {
  int status = 0;
  std::string out;
  std::string err;
};

// Runs a command to its end.
Finished run(const Command& command, const ProcessOptions& options = {},
             Duration timeout = kPatience);

// The stdout of a command that has to succeed.
std::string must_run(const Command& command, const ProcessOptions& options = {});

// Looks in PATH, and then in the sbin folders that an ordinary user's PATH lacks.
std::optional<std::string> find_program(const std::string& program);

}  // namespace gslb::test
