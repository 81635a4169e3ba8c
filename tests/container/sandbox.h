#pragma once

#include <string>
#include <vector>

#include "tests/support/private_network.h"
#include "tests/support/process.h"
#include "tests/support/temp_folder.h"

namespace gslb::test::container_tests {

// What a runtime makes of an image: its files as a read-only root, and a user without privileges.
// Bubblewrap stands in for the runtime, and shares the test's network.
struct Sandbox {
  void set_variable(const std::string& name, const std::string& value);
  void mount(const std::string& source, const std::string& target);
  // A new folder, which belongs to the user.
  void mount_writable(const std::string& source, const std::string& target);

  // Runs `arguments` as process 1.
  [[nodiscard]] Command command(const Command& arguments) const;

  std::string root;
  unsigned user = 0;
  unsigned group = 0;
  Command flags;  // For bwrap.
};

// Sends SIGTERM to process 1 of a sandbox, and returns the status.
int stop_sandbox(const Process& sandbox);

class ContainerTest : public PrivateNetworkTest {
 protected:
  void SetUp() override;

  // Runs one of the scripts of packaging/container on this build, with its output in `folder_`.
  void run_script(const std::string& name) const;

  // Lets any user bind those, in the test's own network.
  static void open_ports_from(int port);

  TempFolder folder_;
};

}  // namespace gslb::test::container_tests
