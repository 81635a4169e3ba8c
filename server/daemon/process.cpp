#include "server/daemon/process.h"

#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <future>

#include "base/file.h"
#include "server/daemon/heaps.h"

namespace gslb::daemon {
namespace {

// In the container image, the program's file permits this capability but does not make it
// effective, since the kernel would then refuse to run it wherever capabilities are dropped.
void take_up_low_ports() {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  if (syscall(SYS_capget, &header, sets.data()) != 0) return;
  const uint32_t dormant =
      sets[0].permitted & ~sets[0].effective & CAP_TO_MASK(CAP_NET_BIND_SERVICE);
  sets[0].effective |= dormant;
  if (dormant != 0) syscall(SYS_capset, &header, sets.data());
}

}  // namespace

void prepare_process() {
  take_up_low_ports();

  // A write to a closed connection, or past the limit on a file's size, must be an error, and not
  // the end of the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  // Each probe in flight and each TCP client takes a descriptor.
  raise_descriptor_limit();

  tune_heaps();
}

int exit_after(const std::function<void()>& last_words, int status) {
  constexpr std::chrono::seconds kPatience(3);
  // Where no thread can be had, get() runs them here.
  std::future<void> written = std::async(std::launch::async | std::launch::deferred, last_words);
  if (written.wait_for(kPatience) == std::future_status::timeout) std::_Exit(status);
  written.get();
  return status;
}

}  // namespace gslb::daemon
