#include "server/sources/kubernetes/plugin_run.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "server/sources/kubernetes/access.h"

namespace gslb::kubernetes {
namespace {

// The end of its output says nothing: a child of its own may keep that open.
constexpr Duration kPluginLookPeriod = 20ms;

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

void inherit_environment(std::vector<std::string>& environment) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view inherited = *entry;
    const std::string_view name = inherited.substr(0, inherited.find('=') + 1);
    const auto sets_it = [name](const std::string& one) { return one.starts_with(name); };
    if (std::ranges::none_of(environment, sets_it)) environment.emplace_back(inherited);
  }
}

}  // namespace

PluginRun::PluginRun(Loop& loop, std::vector<std::string> command,
                     std::vector<std::string> environment, Duration timeout, Done done)
    : timeout_(timeout), done_(std::move(done)), timer_(loop, [this] { look(); }) {
  started_ = start(std::move(command), std::move(environment));
  timer_.repeat(kPluginLookPeriod);
}

PluginRun::~PluginRun() {
  if (id_ == 0) return;
  kill(-id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

// Not by uv_spawn(), whose fork would stall every thread while it copies the page tables.
Status PluginRun::start(std::vector<std::string> command, std::vector<std::string> environment) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return system_failure("cannot make a pipe");
  output_ = FileDescriptor(ends[0]);
  const FileDescriptor written(ends[1]);
  fcntl(output_.get(), F_SETFL, O_NONBLOCK);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, written.get(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

  inherit_environment(environment);
  pid_t id = 0;
  const int error = posix_spawnp(&id, command.front().c_str(), &files, &attributes,
                                 pointers_to(command).data(), pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) return failure("it cannot be started: {}", std::strerror(error));
  id_ = id;
  return {};
}

void PluginRun::look() {
  if (!started_) return finish(started_.error());
  // It stays unreaped until destruction, so that its id cannot pass to a stranger.
  siginfo_t ended{};
  waitid(P_PID, id_, &ended, WEXITED | WNOHANG | WNOWAIT);
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = read(output_.get(), buffer.data(), buffer.size())) > 0;) {
    printed_.append(buffer.data(), count);
    if (printed_.size() > kMostCredentialBytes) return finish(failure("it printed too much"));
  }
  if (ended.si_pid != 0) {
    const int status = ended.si_code == CLD_EXITED ? ended.si_status : 128 + ended.si_status;
    return status == 0 ? finish(std::move(printed_))
                       : finish(failure("it ended with status {}", status));
  }
  if (steady_now() >= started_at_ + timeout_) {
    finish(failure("it did not end within {}", format_duration(timeout_)));
  }
}

void PluginRun::finish(Result<std::string> outcome) {
  timer_.stop();
  const Done done = std::move(done_);
  done(std::move(outcome));
}

}  // namespace gslb::kubernetes
