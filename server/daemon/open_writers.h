#pragma once

#include <map>
#include <set>
#include <string>

#include "base/file.h"
#include "server/sources/config/inputs.h"

namespace gslb::daemon {

// Knows which files have been written to and not yet closed, which no stamp can tell: a stalled
// copy looks just like a finished one. It sees only this machine's writers.
class OpenWriters {
 public:
  OpenWriters();

  // Folders that are no longer asked for are followed until there are more than this.
  static constexpr size_t kSpareFolders = 64;

  // From now on it follows the folders of these. It blocks.
  void follow(const config::Stamps& files);
  // Those of all the folders followed, by real_path().
  const std::set<std::string>& list();

 private:
  void forget_folder(int watch);

  FileDescriptor inotify_;
  std::map<int, std::string> folders_;  // By watch descriptor.
  std::set<std::string> open_;
};

// Without symbolic links, as far as it exists.
std::string real_path(const std::string& path);

}  // namespace gslb::daemon
