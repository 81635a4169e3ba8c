#pragma once

#include <cstdint>
#include <functional>

// Keeps the resident size near what is in use, under glibc's allocator.
namespace gslb::daemon {

// Call before any thread starts.
void tune_heaps();

// Hands the memory that loading has freed back to the kernel. Slow: not for a loop's thread.
void release_free_memory();

// What is built in the gaps of its predecessor is left scattered over all of that one's pages, and
// keeps them resident. So large changes are built in these two by turns.
enum class Heap : uint8_t { kOwn, kSpare };

constexpr Heap other_than(Heap heap) { return heap == Heap::kOwn ? Heap::kSpare : Heap::kOwn; }

// Returns when `work` is done.
void run_in_heap(Heap heap, const std::function<void()>& work);

}  // namespace gslb::daemon
