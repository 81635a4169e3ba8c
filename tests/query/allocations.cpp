#include "tests/query/allocations.h"

#include <cstdlib>
#include <new>

#include "base/check.h"

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

namespace {
thread_local size_t allocations_so_far = 0;
}  // namespace

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || \
    __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)

// These sanitizers own operator new, and call this hook from it.
extern "C" void __sanitizer_malloc_hook(const volatile void* /*block*/, size_t /*size*/) {
  ++allocations_so_far;
}

#else

void* operator new(size_t size) {
  ++allocations_so_far;
  void* block = std::malloc(size);
  CHECK(block != nullptr);
  return block;
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t /*size*/) noexcept { std::free(block); }

#endif

size_t gslb::test::allocation_count() { return allocations_so_far; }
