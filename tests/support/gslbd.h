#pragma once

#include <string>
#include <string_view>

#include "tests/support/process.h"
#include "tests/support/temp_folder.h"

namespace gslb::test {

// The real daemon, serving by the time it is constructed. The test fails if it ends by itself,
// stops uncleanly or prints a sanitizer's report.
class Gslbd {
 public:
  // Writes `config` to gslbd.yaml in `folder`, which holds any files that it names and must outlive
  // this. `flags` go on the command line. `program` is the path of another build.
  Gslbd(const TempFolder& folder, std::string_view config, const Command& flags = {},
        const ProcessOptions& options = {}, const std::string& program = {});
  ~Gslbd();

  [[nodiscard]] const std::string& config_path() const { return config_path_; }
  [[nodiscard]] const Process& process() const { return process_; }
  [[nodiscard]] std::string log() const { return process_.err(); }
  [[nodiscard]] bool wait_for_log(std::string_view text, int times = 1) const {
    return process_.wait_for(text, times);
  }

  // Sends SIGTERM, and expects a clean exit.
  void stop();
  // Sends SIGKILL.
  void crash();

 private:
  void end_with(int signal, int expected_status);

  std::string config_path_;
  Process process_;
  bool ended_ = false;
};

}  // namespace gslb::test
