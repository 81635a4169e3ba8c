#pragma once

#include <string>

#include "base/loop.h"

namespace gslb::daemon {

// Runs `gslbd --replace` as a child. Under systemd that is the only way into the service's control
// group, sandbox and capabilities.
class SuccessorProcess : Pinned {
 public:
  SuccessorProcess(Loop& loop, std::string config_path)
      : loop_(loop), config_path_(std::move(config_path)) {}

  // Unless the last one is still running. The child outlives this object.
  void start();

 private:
  Loop& loop_;
  std::string config_path_;
  Handle<uv_process_t> child_;
};

}  // namespace gslb::daemon
