#include "server/daemon/open_writers.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "base/log.h"

namespace gslb::daemon {

OpenWriters::OpenWriters() : inotify_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  if (inotify_) return;
  const Error error = system_failure("cannot use inotify");
  log_warning("{}; a file whose writer stalls may be reloaded before it is whole", error.message);
}

void OpenWriters::follow(const config::Stamps& files) {
  constexpr uint32_t kEvents =
      IN_MODIFY | IN_CLOSE_WRITE | IN_DELETE | IN_MOVE | IN_EXCL_UNLINK | IN_ONLYDIR;
  std::set<std::string> folders;
  for (const auto& [path, stamp] : files) {
    folders.insert(std::filesystem::path(real_path(path)).parent_path());
  }
  for (const std::string& folder : folders) {
    const int watch = inotify_add_watch(inotify_.get(), folder.c_str(), kEvents);
    if (watch >= 0) folders_[watch] = folder;
  }
  // Not at once, since a rejected load names few files. But each release of the files may have a
  // folder of its own, and all of a user's processes share one allowance of watches.
  if (folders_.size() <= folders.size() + kSpareFolders) return;
  for (const auto& [watch, folder] : std::map(folders_)) {
    if (folders.contains(folder)) continue;
    inotify_rm_watch(inotify_.get(), watch);
    forget_folder(watch);
  }
}

void OpenWriters::forget_folder(int watch) {
  const auto folder = folders_.extract(watch);
  if (!folder) return;
  std::erase_if(open_, [&](const std::string& path) {
    return std::filesystem::path(path).parent_path() == folder.mapped();
  });
}

const std::set<std::string>& OpenWriters::list() {
  alignas(inotify_event) std::array<char, 16384> events;
  for (ssize_t size = 0; (size = read(inotify_.get(), events.data(), events.size())) > 0;) {
    for (ssize_t offset = 0; offset < size;) {
      const auto& event = *reinterpret_cast<const inotify_event*>(events.data() + offset);
      offset += static_cast<ssize_t>(sizeof event + event.len);
      if ((event.mask & IN_Q_OVERFLOW) != 0) open_.clear();
      if ((event.mask & IN_IGNORED) != 0) forget_folder(event.wd);
      if (event.len == 0 || !folders_.contains(event.wd)) continue;
      std::string path = std::filesystem::path(folders_[event.wd]) / event.name;
      if ((event.mask & IN_MODIFY) != 0) {
        open_.insert(std::move(path));
      } else {
        open_.erase(path);
      }
    }
  }
  return open_;
}

std::string real_path(const std::string& path) {
  std::error_code error;
  const std::filesystem::path real =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  return error ? path : real.string();
}

}  // namespace gslb::daemon
