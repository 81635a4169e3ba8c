#pragma once

#include <cstddef>
#include <string>

#include "base/file.h"
#include "base/result.h"

namespace gslb {

struct RegularFile {
  FileDescriptor descriptor;
  size_t size = 0;  // When it was opened.
};

// Opens a file for reading. Folders, pipes and devices are refused without waiting on them, and so
// is a file of more than `max_bytes`.
Result<RegularFile> open_regular_file(const std::string& path, size_t max_bytes);

// For a file that a configuration names. One on a command line may well be a pipe: see read_file().
Result<std::string> read_regular_file(const std::string& path, size_t max_bytes);

}  // namespace gslb
