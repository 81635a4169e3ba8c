#include "server/control/process.h"

#include <malloc.h>

#include <csignal>
#include "base/file.h"

namespace gslb {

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

}  // namespace gslb
