#pragma once

#include <functional>

// Settings of the process as a whole.
namespace gslb::daemon {

// Call before any thread starts.
void prepare_process();

// Runs `last_words`, which write to stderr, and returns `status`. If nobody reads them, it ends the
// process with that status instead.
int exit_after(const std::function<void()>& last_words, int status);

}  // namespace gslb::daemon
