#pragma once

#include <nlohmann/json.hpp>

#include "tests/end_to_end/three_regions.h"
#include "tests/support/paths.h"

namespace gslb::test {

// ThreeRegions with an admin listener, and gslbctl pointed at it.
class Operated : public ThreeRegions {
 protected:
  static constexpr const char* kLoopbackAdmin = "admin: {listen: '127.0.0.1:8053'}";
  static constexpr const char* kFeeds = "interval: 4s";

  [[nodiscard]] Finished ctl(Command arguments) const {
    arguments.insert(arguments.begin(),
                     {program_path("gslbctl"), "-c", folder_.path("gslbd.yaml")});
    return run(arguments);
  }

  // Of a command that has to succeed.
  [[nodiscard]] std::string ctl_text(const Command& arguments) const {
    const Finished finished = ctl(arguments);
    EXPECT_EQ(finished.status, 0) << finished.err;
    return finished.out;
  }

  [[nodiscard]] nlohmann::json ctl_json(Command arguments) const {
    arguments.emplace_back("--json");
    return nlohmann::json::parse(ctl_text(arguments));
  }
};

}  // namespace gslb::test
