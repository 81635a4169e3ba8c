#pragma once

#include <cstdint>
#include <string>

#include "base/file.h"
#include "base/result.h"
#include "base/time.h"

namespace gslb::config {

// Changes when a file is replaced or overwritten.
struct FileStamp {
  // A file's times are coarse, so a write soon after the last one may leave its stamp as it is.
  [[nodiscard]] bool is_settled(Time now) const;

  uint64_t device = 0;
  uint64_t inode = 0;
  int64_t size = 0;
  uint64_t modified_ns = 0;
  uint64_t changed_ns = 0;

  bool operator==(const FileStamp&) const = default;
};

Result<FileStamp> stamp_file(const std::string& path);
Result<FileStamp> stamp_file(const FileDescriptor& file);

}  // namespace gslb::config
