#include "server/store/state_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <filesystem>

namespace gslb::store {

Result<StateFolder> StateFolder::lock(const std::string& path) {
  StateFolder folder;
  folder.path_ = path;
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) {
    folder.status_ = failure("cannot make state_dir {}: {}", path, error.message());
    return folder;
  }
  // The folder itself is locked, since that works on a disk that is full or read-only.
  folder.lock_ = FileDescriptor(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder.lock_ && flock(folder.lock_.get(), LOCK_EX | LOCK_NB) == 0) return folder;
  if (errno == EWOULDBLOCK) {
    return failure("state_dir {} is locked: another gslbd is already running with it", path);
  }
  folder.status_ = system_failure("cannot lock state_dir " + path);
  return folder;
}

StateFolder StateFolder::inherit(const std::string& path, FileDescriptor lock) {
  StateFolder folder;
  folder.path_ = path;
  folder.lock_ = std::move(lock);
  return folder;
}

std::string StateFolder::file(std::string_view name) const {
  return std::filesystem::path(path_) / name;
}

}  // namespace gslb::store
