#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/loop.h"
#include "server/sources/config/configuration.h"

namespace gslb::daemon {

// Notices a geo database being replaced, whether by rename or in place. It waits for the files to
// stop changing, and reports each new state of them once.
class GeoWatch : Pinned {
 public:
  // The loop's pool work must be finished before this is destroyed.
  GeoWatch(Loop& loop, Task on_replaced);

  // Call with each configuration that is put to work.
  void watch(const config::Configuration& configuration);

 private:
  // Nothing while a file is missing.
  using Stamps = std::optional<std::vector<config::FileStamp>>;

  void look();
  void compare(Stamps seen);

  Loop& loop_;
  Task on_replaced_;
  std::vector<std::string> paths_;
  Stamps known_;  // As loaded, or as last reported.
  Stamps last_seen_;
  bool looking_ = false;
  Timer timer_;
};

}  // namespace gslb::daemon
