#include <netinet/udp.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "server/net/sockets.h"
#include "server/net/xdp_port.h"
#include "tests/end_to_end/administered.h"
#include "tests/support/must.h"
#include "tests/support/paths.h"
#include "tests/support/socket_filter.h"
#include "tests/support/veth_link.h"

namespace gslb::test::end_to_end_tests {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kWorkersShedAlone = "floods will be shed by the workers";

class Flooded : public Administered {
 protected:
  void SetUp() override {
    Administered::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    CANNOT_RUN_UNLESS(net::xdp_built_in(), "built with GSLB_XDP off");
    flooder_.emplace(kNameserver);
  }

  [[nodiscard]] static std::string flood_config(const std::string& more = {}) {
    return fmt::format(
        "listen: {}:53\nworkers: 1\nadmin: {{listen: '{}'}}\n"
        "zones: {{gslb.example.com: {{nameservers: ns.example.net}}}}\n{}",
        kNameserver, kAdminAddress, more);
  }

  // Our own descriptor of the process's UDP socket.
  static FileDescriptor socket_of(const Gslbd& server) {
    const pid_t id = server.process().id();
    const FileDescriptor process(static_cast<int>(syscall(SYS_pidfd_open, id, 0)));
    for (const auto& entry : std::filesystem::directory_iterator(fmt::format("/proc/{}/fd", id))) {
      const int number = std::stoi(entry.path().filename());
      FileDescriptor copy(static_cast<int>(syscall(SYS_pidfd_getfd, process.get(), number, 0)));
      if (net::socket_option(copy.get(), SOL_SOCKET, SO_PROTOCOL) == IPPROTO_UDP) return copy;
    }
    throw std::runtime_error("gslbd has no UDP socket");
  }

  // Sends absent names and a few real ones, far more cheaply than they can be answered: each burst
  // is one packet for the kernel to split.
  void send_wave() {
    const std::string junk = encode_query({.name = "junk.example.com"});
    std::string burst = encode_query({.name = "gslb.example.com"});
    for (int i = 0; i < 63; ++i) burst += junk;
    net::set_socket_option(flooder_->fd(), SOL_UDP, UDP_SEGMENT, static_cast<int>(junk.size()));
    for (int i = 0; i < 200; ++i) send(flooder_->fd(), burst.data(), burst.size(), 0);
  }

  // The flood must not pause for the condition: a worker that catches up has only seen a burst.
  bool flood_until(const std::function<bool()>& condition) {
    const std::jthread flood([this](const std::stop_token& stop) {
      while (!stop.stop_requested()) send_wave();
    });
    return wait_until(condition);
  }

  bool flood_until_filtered(const FileDescriptor& socket) {
    return flood_until([&] { return has_bpf_filter(socket.get()); });
  }

  [[nodiscard]] double drops(std::string_view reason) const {
    return admin_.metric(fmt::format("gslbd_queries_dropped_total{{reason=\"{}\"}}", reason))
        .value_or(0);
  }

  // More arrives than the queue holds, so only the kernel can keep it from overflowing.
  bool sheds_while_stopped(const Gslbd& server) {
    const double junk = drops("shed_junk");
    const double full = drops("queue_full");
    server.process().signal(SIGSTOP);
    send_wave();
    server.process().signal(SIGCONT);
    return drops("shed_junk") > junk + 5000 && drops("queue_full") == full;
  }

  std::optional<DnsClient> flooder_;
};

// Only the real root may load a BPF program.
#define NEEDS_THE_FILTER(server) \
  CANNOT_RUN_UNLESS((server).log().find(kWorkersShedAlone) == std::string::npos, (server).log())

TEST_F(Flooded, FiltersOnlyInAFloodAndOnlyWithShedLoad) {
  const Gslbd& server = gslbd_.emplace(folder_, flood_config("shed_load: false"));
  const FileDescriptor socket = socket_of(server);
  ASSERT_EQ(reload_with(flood_config()).status, 200);
  NEEDS_THE_FILTER(server);
  EXPECT_FALSE(has_bpf_filter(socket.get()));

  ASSERT_TRUE(flood_until_filtered(socket));
  EXPECT_TRUE(flood_until([&] { return sheds_while_stopped(server); }));
  EXPECT_TRUE(wait_until([&] { return !has_bpf_filter(socket.get()); })) << "the flood has ended";
  EXPECT_EQ(ask(kNameserver, {.name = "absent.gslb.example.com"}).rcode, "NXDOMAIN");

  ASSERT_TRUE(flood_until_filtered(socket));
  ASSERT_EQ(reload_with(flood_config("shed_load: false")).status, 200);
  EXPECT_TRUE(flood_until([&] { return !has_bpf_filter(socket.get()); }));
}

TEST_F(Flooded, ShedsWithoutThePrivilegeAndSaysSoOnce) {
  const std::string wrapper = folder_.write(
      "unprivileged",
      fmt::format("#!/bin/sh\nexec setpriv --bounding-set=-bpf,-sys_admin '{}' \"$@\"\n",
                  program_path("gslbd")));
  chmod(wrapper.c_str(), S_IRWXU);
  const Gslbd& server =
      gslbd_.emplace(folder_, flood_config(), Command(), ProcessOptions(), wrapper);
  ASSERT_EQ(reload_with(flood_config("nsid: reloaded")).status, 200);
  EXPECT_TRUE(flood_until([&] { return drops("shed_junk") > 0; }));
  EXPECT_FALSE(has_bpf_filter(socket_of(server).get()));

  const std::string log = server.log();
  EXPECT_THAT(log, HasSubstr("lacks CAP_BPF"));
  EXPECT_EQ(log.find(kWorkersShedAlone), log.rfind(kWorkersShedAlone));
}

TEST_F(Flooded, LeavesNoFilterDroppingWhenItDies) {
  Gslbd& server = gslbd_.emplace(folder_, flood_config());
  NEEDS_THE_FILTER(server);
  const FileDescriptor socket = socket_of(server);
  ASSERT_TRUE(flood_until_filtered(socket));
  server.crash();

  // Far more than any worker leaves room for.
  int received = 0;
  DnsClient client(kNameserver);
  EXPECT_TRUE(wait_until([&] {
    for (int i = 0; i < 200; ++i) client.send_bytes("runt");
    while (recv(socket.get(), nullptr, 0, MSG_DONTWAIT) >= 0) ++received;
    return received > 20'000;
  }));
}

TEST_F(Flooded, HandsItsSocketToTheReleaseAndTakesItBack) {
  CANNOT_RUN_UNLESS(have_program(released_gslbd()), "there is no " + released_gslbd());
  const Gslbd first(folder_, flood_config());
  NEEDS_THE_FILTER(first);
  const FileDescriptor socket = socket_of(first);
  ASSERT_TRUE(flood_until_filtered(socket));

  const Gslbd released(folder_, flood_config(), {"--replace"}, {}, released_gslbd());
  EXPECT_EQ(first.process().wait(), 0);
  EXPECT_FALSE(has_bpf_filter(socket.get()));
  ASSERT_TRUE(released.wait_for_log("the takeover is complete"));

  const Gslbd last(folder_, flood_config(), {"--replace"});
  EXPECT_EQ(released.process().wait(), 0);
  EXPECT_TRUE(flood_until_filtered(socket));
}

TEST_F(Flooded, ShedsInTheXdpProgram) {
  const VethLink link;
  std::string config = flood_config("xdp: {interface: near}");
  config.replace(config.find(kNameserver), std::string_view(kNameserver).size(), "198.51.100.1");
  const Gslbd& server = gslbd_.emplace(folder_, config);
  NEEDS_THE_FILTER(server);
  link.on_far_side([this] { flooder_.emplace("198.51.100.1"); });
  ASSERT_TRUE(flood_until([&] { return drops("shed_junk") > 0; }));
  EXPECT_TRUE(flood_until([&] { return sheds_while_stopped(server); }));
  EXPECT_THAT(server.log(), Not(HasSubstr("cannot shed")));
}

}  // namespace
}  // namespace gslb::test::end_to_end_tests
