#include "tests/support/process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <cstdlib>

#include "base/text.h"
#include "tests/support/must.h"

namespace gslb::test {
namespace {

constexpr int kCouldNotStart = 127;

// A file, unlike a pipe, never fills, so a child cannot block on output that nobody is reading.
FileDescriptor memory_file(std::string_view content = {}) {
  FileDescriptor file(memfd_create("stream", MFD_CLOEXEC));
  must(file && fcntl(file.get(), F_SETFL, O_APPEND) == 0, "cannot make a file in memory");
  must(write_all(file, content));
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

std::string content_of(const FileDescriptor& file) {
  return must(read_file(fmt::format("/proc/self/fd/{}", file.get()), SIZE_MAX));
}

std::vector<std::string> environment_with(const std::vector<std::string>& settings) {
  std::vector<std::string> merged = settings;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view inherited = *entry;
    const std::string_view name = inherited.substr(0, inherited.find('=') + 1);
    const auto sets_it = [name](const std::string& setting) { return setting.starts_with(name); };
    if (std::ranges::none_of(settings, sets_it)) merged.emplace_back(inherited);
  }
  return merged;
}

std::vector<char*> null_terminated(const std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(),
                         [](const std::string& text) { return const_cast<char*>(text.c_str()); });
  return pointers;
}

int occurrences(std::string_view text, std::string_view wanted) {
  int count = 0;
  for (size_t at = text.find(wanted); at != text.npos; at = text.find(wanted, at + 1)) ++count;
  return count;
}

}  // namespace

Process::Process(const Command& command, const ProcessOptions& options)
    : name_(join(command, " ")), out_(memory_file()), err_(memory_file()) {
  const std::optional<std::string> program = find_program(command.at(0));
  if (!program) throw std::runtime_error("there is no program " + command[0]);
  const FileDescriptor input = memory_file(options.input);
  const std::vector<std::string> environment = environment_with(options.environment);
  const std::vector<char*> argv = null_terminated(command);
  const std::vector<char*> envp = null_terminated(environment);

  // Its orphans then become our children, as they would systemd's, and can be waited for.
  must(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0, "cannot become a reaper");
  const pid_t parent = getpid();
  id_ = fork();
  if (id_ < 0) must(false, "cannot start " + name_);  // The child must not allocate: see below.
  // Both sides set the group, so that it exists whichever runs first.
  setpgid(id_, id_);
  if (id_ > 0) return;

  // Other threads' locks were copied too, so only system calls are safe from here on.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int ignored : {SIGHUP, SIGINT, SIGPIPE}) ::signal(ignored, SIG_DFL);
  if (getppid() == parent && dup2(input.get(), STDIN_FILENO) >= 0 &&
      dup2(out_.get(), STDOUT_FILENO) >= 0 && dup2(err_.get(), STDERR_FILENO) >= 0 &&
      (options.folder.empty() || chdir(options.folder.c_str()) == 0)) {
    execve(program->c_str(), argv.data(), envp.data());
  }
  _exit(kCouldNotStart);
}

Process::~Process() {
  kill(-id_, SIGKILL);
  // Until the last of the group has gone, it may still hold a port.
  while (waitpid(-id_, nullptr, 0) > 0) {
  }
}

std::optional<int> Process::status() const {
  // The child stays unreaped until destruction, so that its id cannot pass to a stranger.
  siginfo_t ended{};
  waitid(P_PID, id_, &ended, WEXITED | WNOHANG | WNOWAIT);
  if (ended.si_pid == 0) return std::nullopt;
  return ended.si_code == CLD_EXITED ? ended.si_status : 128 + ended.si_status;
}

std::string Process::out() const { return content_of(out_); }

std::string Process::err() const { return content_of(err_); }

void Process::signal(int number) const { kill(id_, number); }

int Process::wait(Duration timeout) const {
  if (!wait_until([this] { return !running(); }, timeout)) {
    throw std::runtime_error(fmt::format("{} did not end. It wrote:\n{}", name_, output()));
  }
  return *status();
}

int Process::stop() const {
  signal(SIGTERM);
  return wait();
}

bool Process::wait_for(std::string_view text, int times) const {
  const auto written = [&] { return occurrences(output(), text) >= times; };
  return wait_until([&] { return !running() || written(); }) && written();
}

Finished run(const Command& command, const ProcessOptions& options, Duration timeout) {
  const Process process(command, options);
  const int status = process.wait(timeout);
  return {status, process.out(), process.err()};
}

std::string must_run(const Command& command, const ProcessOptions& options) {
  const Finished finished = run(command, options);
  if (finished.status != 0) {
    throw std::runtime_error(fmt::format("{} ended with status {}:\n{}{}", join(command, " "),
                                         finished.status, finished.out, finished.err));
  }
  return finished.out;
}

std::optional<std::string> find_program(const std::string& program) {
  const auto runnable = [](const std::string& path) { return access(path.c_str(), X_OK) == 0; };
  if (program.find('/') != std::string::npos) {
    return runnable(program) ? std::optional(program) : std::nullopt;
  }
  const char* const path = std::getenv("PATH");
  const std::string folders = fmt::format("{}:/usr/sbin:/sbin", path != nullptr ? path : "/bin");
  for (const std::string_view folder : split(folders, ':')) {
    std::string candidate = fmt::format("{}/{}", folder, program);
    if (runnable(candidate)) return candidate;
  }
  return std::nullopt;
}

}  // namespace gslb::test
