#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <ctime>

// Adds to the wall clock the seconds in the file that GSLB_CLOCK_SHIFT names. The sanitizers call
// it from within their allocators, so it allocates nothing, and calls little that they intercept.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  if (syscall(SYS_clock_gettime, clock, time) != 0) return -1;
  const char* const path = clock == CLOCK_REALTIME ? std::getenv("GSLB_CLOCK_SHIFT") : nullptr;
  if (path == nullptr) return 0;
  int64_t seconds = 0;
  const long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  syscall(SYS_read, file, &seconds, sizeof seconds);
  syscall(SYS_close, file);
  time->tv_sec += seconds;
  return 0;
}
