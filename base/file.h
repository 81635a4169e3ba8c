#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <utility>

#include "base/result.h"

namespace gslb {

class FileDescriptor {
 public:
  FileDescriptor() = default;
  // Takes what a system call returned, so -1 is allowed.
  explicit FileDescriptor(int fd) noexcept : fd_(fd) {}
  FileDescriptor(FileDescriptor&& other) noexcept : fd_(other.release()) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~FileDescriptor();

  explicit operator bool() const noexcept { return fd_ >= 0; }
  [[nodiscard]] int get() const noexcept { return fd_; }
  int release() noexcept { return std::exchange(fd_, -1); }

 private:
  int fd_ = -1;
};

// Raises the limit on open descriptors as far as is allowed, and returns it.
size_t raise_descriptor_limit();

// Refuses a file of more than `max_bytes`, without holding more than that.
Result<std::string> read_file(const std::string& path, size_t max_bytes);

Status write_all(const FileDescriptor& file, std::string_view bytes);

// Readers see the old content or the new, even after a crash.
Status replace_file(const std::string& path, std::string_view content, mode_t mode = 0644);

// `path` as meant by the file that names it: relative paths start from that file's folder.
std::string path_beside(const std::string& naming_file, std::string_view path);

}  // namespace gslb
