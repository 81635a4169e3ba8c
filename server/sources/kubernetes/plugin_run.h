#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/loop.h"

namespace gslb::kubernetes {

// One run of a credential plugin. It has no input, and what it writes to stderr is dropped, since
// that may hold a secret. Destruction kills it, with its own children.
class PluginRun : Pinned {
 public:
  // Called once, later, with what it printed. It may destroy the run.
  using Done = std::function<void(Result<std::string>)>;

  // `environment` is laid over this process's own.
  PluginRun(Loop& loop, std::vector<std::string> command, std::vector<std::string> environment,
            Duration timeout, Done done);
  ~PluginRun();

 private:
  Status start(std::vector<std::string> command, std::vector<std::string> environment);
  void look();
  void finish(Result<std::string> outcome);

  Duration timeout_;
  Time started_at_ = steady_now();
  Done done_;
  pid_t id_ = 0;
  FileDescriptor output_;
  std::string printed_;
  Status started_;
  Timer timer_;
};

}  // namespace gslb::kubernetes
