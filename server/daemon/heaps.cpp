#include "server/daemon/heaps.h"

#include <malloc.h>

#include <future>

namespace gslb::daemon {

void tune_heaps() {
  // Left alone, glibc raises this threshold after the first load, and the large tables of later
  // loads then stay in the heaps of whichever threads built them.
  constexpr int kMappedFrom = 256 * 1024;
  mallopt(M_MMAP_THRESHOLD, kMappedFrom);
  // Without fast bins a load's small temporaries merge as they are freed. Otherwise what lasts is
  // scattered among them, and keeps their pages resident.
  mallopt(M_MXFAST, 0);
  // On one or two cores there would be fewer heaps than threads, and so no spare one.
  constexpr int kFewestHeaps = 32;
  mallopt(M_ARENA_TEST, kFewestHeaps);
}

void release_free_memory() { malloc_trim(0); }

// A new thread is given a heap that no other thread has. Where none can be had, get() runs it here.
void run_in_heap(Heap heap, const std::function<void()>& work) {
  if (heap == Heap::kOwn) return work();
  std::async(std::launch::async | std::launch::deferred, std::cref(work)).get();
}

}  // namespace gslb::daemon
