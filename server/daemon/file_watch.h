#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/loop.h"
#include "server/guards/disk_comparison.h"
#include "server/sources/config/configuration.h"

namespace gslb::daemon {

// The time between two looks at so many files.
Duration look_period(size_t files);

// Keeps track, for the status, of the files that differ from what is served. It must outlive the
// loop's pool work.
class FileWatch : Pinned {
 public:
  explicit FileWatch(Loop& loop) : loop_(loop), timer_(loop, [this] { look(); }) {}

  void watch(const config::Configuration& configuration);
  void stop();
  [[nodiscard]] const std::vector<std::string>& differing() const { return differing_; }

 private:
  void look();

  Loop& loop_;
  std::shared_ptr<guards::DiskComparison> comparison_;
  std::vector<std::string> differing_;
  Duration period_{};
  Timer timer_;
};

}  // namespace gslb::daemon
