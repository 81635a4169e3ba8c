#pragma once

// Settings of the process as a whole.
namespace gslb {

// Call before any thread starts.
void prepare_process();

// Hands the memory that loading has freed back to the kernel. Slow: not for a loop's thread.
void release_free_memory();

}  // namespace gslb
