#include "tests/support/network_namespace.h"

#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"

namespace gslb::test {
namespace {

bool write_setting(const char* path, std::string_view value) {
  const FileDescriptor file(open(path, O_WRONLY | O_CLOEXEC));
  return file && write_all(file, value);
}

bool become_root_of_user_namespace() {
  const std::string user = fmt::format("0 {} 1", geteuid());
  const std::string group = fmt::format("0 {} 1", getegid());
  return unshare(CLONE_NEWUSER) == 0 && write_setting("/proc/self/setgroups", "deny") &&
         write_setting("/proc/self/uid_map", user) && write_setting("/proc/self/gid_map", group);
}

}  // namespace

Status enter_private_network() {
  if (unshare(CLONE_NEWNET) != 0 &&
      !(become_root_of_user_namespace() && unshare(CLONE_NEWNET) == 0)) {
    return system_failure("cannot make a network namespace");
  }
  const FileDescriptor control(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq loopback{.ifr_ifrn = {"lo"}};
  loopback.ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING;
  if (ioctl(control.get(), SIOCSIFFLAGS, &loopback) != 0) {
    return system_failure("cannot bring loopback up");
  }
  return {};
}

}  // namespace gslb::test
