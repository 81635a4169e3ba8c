#include <gmock/gmock.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <fstream>
#include <thread>

#include "tests/probes/prober_fixture.h"

namespace gslb::test::probes_tests {
namespace {

using ::testing::StartsWith;

class IcmpProbe : public ProberTest {
 protected:
  // Of this test's own network.
  static bool set_sysctl(const std::string& name, const std::string& value) {
    return static_cast<bool>(std::ofstream("/proc/sys/net/ipv4/" + name) << value << std::flush);
  }

  // Capabilities are a thread's own, and pass to those that it starts: here, the prober's,
  // with its first probe.
  void restart_prober_without_capabilities() {
    std::thread([this] {
      __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
      std::array<__user_cap_data_struct, 2> none{};
      ASSERT_EQ(syscall(SYS_capset, &header, none.data()), 0);
      restart_prober();
      ping("127.0.0.9");
    }).join();
  }

  std::string ping(const std::string& host, Duration timeout = kPatience) {
    return probe({{{.type = probes::ProbeType::kIcmp}, {.timeout = timeout}}, {host}});
  }

  void expect_to_tell_the_living_from_the_dead() {
    for (const char* host : {"127.0.0.9", "::1", "localhost"}) {
      EXPECT_EQ(ping(host), "passed") << host;
    }
    // A private network has no route to it.
    EXPECT_EQ(ping("198.51.100.9"), "failed: network is unreachable");
    ASSERT_TRUE(set_sysctl("icmp_echo_ignore_all", "1"));
    EXPECT_TRUE(
        wait_until([&] { return ping("127.0.0.9", 100ms) == "failed: no echo reply in 100ms"; }));
  }
};

TEST_F(IcmpProbe, WorksThroughARawSocket) {
  CANNOT_RUN_UNLESS(set_sysctl("icmp_echo_ignore_all", "0"), "sysctls cannot be set");
  expect_to_tell_the_living_from_the_dead();
}

TEST_F(IcmpProbe, WorksWithoutPrivilegesWhereTheKernelAllows) {
  CANNOT_RUN_UNLESS(set_sysctl("ping_group_range", fmt::format("{0} {0}", getegid())),
                    "sysctls cannot be set");
  restart_prober_without_capabilities();
  expect_to_tell_the_living_from_the_dead();
}

TEST_F(IcmpProbe, SaysNothingOfTheEndpointWhereItIsForbidden) {
  restart_prober_without_capabilities();
  for (const char* host : {"127.0.0.9", "::1"}) {
    EXPECT_THAT(ping(host), StartsWith("inconclusive: this process may not send ICMP")) << host;
  }
}

}  // namespace
}  // namespace gslb::test::probes_tests
