#include "base/file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>

namespace gslb {

FileDescriptor::~FileDescriptor() {
  if (fd_ >= 0) close(fd_);
}

size_t raise_descriptor_limit() {
  rlimit limit{};
  CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

Result<std::string> read_file(const std::string& path, size_t max_bytes) {
  const std::string doing = "cannot read " + path;
  const Error too_large = failure("{} is larger than the limit of {} bytes", path, max_bytes);
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat about {};
  if (!file || fstat(file.get(), &about) != 0) return system_failure(doing);
  if (static_cast<size_t>(about.st_size) > max_bytes) return too_large;

  std::string content;
  content.reserve(about.st_size);
  std::array<char, 65536> block;
  for (;;) {
    const ssize_t count = read(file.get(), block.data(), block.size());
    if (count == 0) return content;
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return system_failure(doing);
    if (content.size() + count > max_bytes) return too_large;
    content.append(block.data(), count);
  }
}

Status write_all(const FileDescriptor& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(file.get(), bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return system_failure("cannot write");
    bytes.remove_prefix(count);
  }
  return {};
}

Status replace_file(const std::string& path, std::string_view content, mode_t mode) {
  const std::string doing = "cannot write " + path;
  // A rename would put a file in the place of a device, such as /dev/null.
  if (std::error_code absent; std::filesystem::is_other(path, absent)) {
    return failure("{}: it is not a regular file", doing);
  }
  std::string draft = path + ".XXXXXX";
  const FileDescriptor file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file) return system_failure(doing);
  if (fchmod(file.get(), mode) == 0 && write_all(file, content) && fsync(file.get()) == 0 &&
      rename(draft.c_str(), path.c_str()) == 0) {
    return {};
  }
  Error error = system_failure(doing);
  unlink(draft.c_str());
  return error;
}

std::string path_beside(const std::string& naming_file, std::string_view path) {
  return std::filesystem::path(naming_file).parent_path() / path;
}

}  // namespace gslb
