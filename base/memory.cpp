#include "base/memory.h"

#include <sys/mman.h>

#include <atomic>
#include <new>
#include <system_error>
#include <thread>

#include "base/time.h"

namespace gslb {
namespace {

// Kept from a job, so that one which only just fits leaves room to put its result to work.
constexpr size_t kHeadroomBytes = size_t{8} << 20;
// Bounded, since the job may itself be waiting for the thread that waits for it.
constexpr Duration kLongestWaitForMemory = 5s;

std::atomic<int> large_jobs = 0;
thread_local bool in_large_job = false;

// operator new tries again when this returns.
void wait_for_memory() {
  thread_local Time failed_at;
  thread_local Time waiting_since;
  const Time now = steady_now();
  if (now - std::exchange(failed_at, now) > 1s) waiting_since = now;
  // One more try after the last job has ended, which may have been since the allocation failed.
  const Duration patience = large_jobs > 0 ? kLongestWaitForMemory : Duration(1);
  if (in_large_job || now - waiting_since >= patience) throw std::bad_alloc();
  std::this_thread::sleep_for(1ms);
}

class LargeJob {
 public:
  LargeJob() {
    std::set_new_handler(wait_for_memory);
    ++large_jobs;
  }
  LargeJob(const LargeJob&) = delete;
  LargeJob& operator=(const LargeJob&) = delete;
  ~LargeJob() {
    if (headroom_ != MAP_FAILED) munmap(headroom_, kHeadroomBytes);
    in_large_job = nested_;
    --large_jobs;
  }

 private:
  const bool nested_ = std::exchange(in_large_job, true);
  // Never touched, so it counts against the limits and takes no memory.
  void* const headroom_ =
      mmap(nullptr, kHeadroomBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
};

}  // namespace

Status within_memory(const std::function<void()>& work) {
  try {
    const LargeJob job;
    work();
    return {};
  } catch (const std::bad_alloc&) {
    return Error{"out of memory"};
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::resource_unavailable_try_again) throw;
    return Error{"out of memory or threads"};
  }
}

}  // namespace gslb
