#include "server/daemon/process.h"

#include <malloc.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <future>

#include "base/file.h"

namespace gslb::daemon {

void prepare_process() {
  // A write to a closed connection, or past the limit on a file's size, must be an error, and not
  // the end of the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  // Each probe in flight and each TCP client takes a descriptor.
  raise_descriptor_limit();

  // Left alone, glibc raises this threshold after the first load, and the large tables of later
  // loads then stay in the heaps of whichever threads built them.
  constexpr int kMappedFrom = 256 * 1024;
  mallopt(M_MMAP_THRESHOLD, kMappedFrom);
}

void release_free_memory() { malloc_trim(0); }

int exit_after(const std::function<void()>& last_words, int status) {
  constexpr std::chrono::seconds kPatience(3);
  // Where no thread can be had, get() runs them here.
  std::future<void> written = std::async(std::launch::async | std::launch::deferred, last_words);
  if (written.wait_for(kPatience) == std::future_status::timeout) std::_Exit(status);
  written.get();
  return status;
}

}  // namespace gslb::daemon
