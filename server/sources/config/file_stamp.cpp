#include "server/sources/config/file_stamp.h"

#include <sys/stat.h>

#include <algorithm>
#include <utility>

namespace gslb::config {
namespace {

FileStamp stamp_of(const struct stat& about) {
  const auto nanoseconds = [](timespec time) {
    return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
  };
  return {about.st_dev, about.st_ino, about.st_size, nanoseconds(about.st_mtim),
          nanoseconds(about.st_ctim)};
}

}  // namespace

bool FileStamp::is_settled(Time now) const {
  // The coarsest file systems count in steps of two seconds.
  const std::chrono::nanoseconds latest = (now - 2s).time_since_epoch();
  return std::cmp_less(std::max(modified_ns, changed_ns), latest.count());
}

Result<FileStamp> stamp_file(const std::string& path) {
  struct stat about {};
  if (stat(path.c_str(), &about) != 0) return system_failure("cannot read " + path);
  return stamp_of(about);
}

Result<FileStamp> stamp_file(const FileDescriptor& file) {
  struct stat about {};
  if (fstat(file.get(), &about) != 0) return system_failure("cannot examine an open file");
  return stamp_of(about);
}

}  // namespace gslb::config
