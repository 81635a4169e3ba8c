#include "base/regular_file.h"

#include <fcntl.h>
#include <sys/stat.h>

namespace gslb {

Result<RegularFile> open_regular_file(const std::string& path, size_t max_bytes) {
  // Before opening it, which would wait for a pipe's writer, or might start a device.
  struct stat about {};
  if (stat(path.c_str(), &about) == 0 && !S_ISREG(about.st_mode)) {
    return failure("cannot read {}: it is a {}, not a regular file", path,
                   S_ISDIR(about.st_mode) ? "folder" : "pipe or device");
  }
  FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file || fstat(file.get(), &about) != 0) return system_failure("cannot read " + path);
  const auto size = static_cast<size_t>(about.st_size);
  if (size > max_bytes) return failure("{} is larger than the limit of {} bytes", path, max_bytes);
  return RegularFile{std::move(file), size};
}

Result<std::string> read_regular_file(const std::string& path, size_t max_bytes) {
  if (const auto file = open_regular_file(path, max_bytes); !file) return file.error();
  return read_file(path, max_bytes);
}

}  // namespace gslb
