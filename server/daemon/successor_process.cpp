#include "server/daemon/successor_process.h"

#include <array>
#include <cerrno>

#include "base/log.h"

namespace gslb::daemon {

void SuccessorProcess::start() {
  if (child_) return log_warning("process {} is already replacing this one", child_->pid);

  // By the name that we were started with, which now leads to the new release.
  std::string config_flag = "--config=" + config_path_;
  std::string replace_flag = "--replace";
  std::array<char*, 4> arguments{program_invocation_name, config_flag.data(), replace_flag.data()};
  std::array<uv_stdio_container_t, 3> streams{};
  for (int fd = 0; fd < std::ssize(streams); ++fd) streams[fd] = {UV_INHERIT_FD, {.fd = fd}};
  const auto on_exit = [](uv_process_t* child, int64_t status, int signal) {
    log_error("the upgrade has failed: process {} ended with status {}", child->pid,
              signal == 0 ? status : 128 + signal);
    static_cast<SuccessorProcess*>(child->data)->child_.reset();
  };
  const uv_process_options_t options{.exit_cb = on_exit,
                                     .file = arguments[0],
                                     .args = arguments.data(),
                                     .stdio_count = streams.size(),
                                     .stdio = streams.data()};

  child_.reset(new uv_process_t{.data = this});
  const int error = uv_spawn(loop_.get(), child_.get(), &options);
  if (error == 0) return log_info("started {} as process {}", arguments[0], child_->pid);
  log_error("the upgrade has failed: cannot start {}: {}", arguments[0], uv_strerror(error));
  child_.reset();
}

}  // namespace gslb::daemon
