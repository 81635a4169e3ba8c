#include "tests/container/sandbox.h"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "tests/support/must.h"
#include "tests/support/paths.h"

namespace gslb::test::container_tests {

void Sandbox::set_variable(const std::string& name, const std::string& value) {
  flags.insert(flags.end(), {"--setenv", name, value});
}

void Sandbox::mount(const std::string& source, const std::string& target) {
  // A runtime makes the places to mount on before it makes the root read-only.
  if (std::filesystem::is_directory(source)) std::filesystem::create_directories(root + target);
  flags.insert(flags.end(), {"--ro-bind", source, target});
}

void Sandbox::mount_writable(const std::string& source, const std::string& target) {
  std::filesystem::create_directories(source);
  must(chown(source.c_str(), user, group) == 0, "chown");
  flags.insert(flags.end(), {"--bind", source, target});
}

Command Sandbox::command(const Command& arguments) const {
  Command whole{"setpriv", fmt::format("--reuid={}", user), fmt::format("--regid={}", group),
                "--clear-groups", "--pdeathsig=keep"};
  whole.insert(whole.end(), {"bwrap", "--unshare-pid", "--as-pid-1", "--die-with-parent"});
  whole.insert(whole.end(), {"--ro-bind", root, "/", "--proc", "/proc", "--dev", "/dev"});
  whole.emplace_back("--clearenv");
  whole.insert(whole.end(), flags.begin(), flags.end());
  whole.insert(whole.end(), arguments.begin(), arguments.end());
  return whole;
}

int stop_sandbox(const Process& sandbox) {
  const std::string child = must_run({"pgrep", "--parent", std::to_string(sandbox.id())});
  must(kill(std::stoi(child), SIGTERM) == 0, "kill");
  return sandbox.wait();
}

void ContainerTest::SetUp() {
  PrivateNetworkTest::SetUp();
  if (IsSkipped() || HasFatalFailure()) return;
  for (const char* program : {"buildah", "bwrap", "dpkg-query", "fakeroot", "setcap", "umoci"}) {
    CANNOT_RUN_UNLESS(have_program(program), fmt::format("no {}; use ./run test", program));
  }
  CANNOT_RUN_UNLESS(chown(folder_.write("owned", "").c_str(), 1, 1) == 0,
                    "only root can run an image as its user");
  umask(022);
  must(chmod(folder_.path().c_str(), 0755) == 0, "chmod");
}

void ContainerTest::open_ports_from(int port) {
  std::ofstream setting("/proc/sys/net/ipv4/ip_unprivileged_port_start");
  must((setting << port << std::flush).good(), "cannot set ip_unprivileged_port_start");
}

void ContainerTest::run_script(const std::string& name) const {
  const Finished finished =
      run({source_path("packaging/container/" + name), program_path(".."), folder_.path()}, {},
          3 * kPatience);
  if (finished.status != 0) throw std::runtime_error(finished.err);
}

}  // namespace gslb::test::container_tests
