#include <gmock/gmock.h>
#include <linux/capability.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "tests/container/sandbox.h"
#include "tests/support/certificates.h"
#include "tests/support/dns_client.h"
#include "tests/support/gslbd.h"

namespace gslb::test::container_tests {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

class Image : public ContainerTest {
 protected:
  void build_and_unpack() {
    run_script("make_image.sh");
    fs::create_directory(folder_.path("layout"));
    must_run({"tar", "-xf", folder_.path("gslbd.oci.tar"), "-C", folder_.path("layout")});
    const auto index = nlohmann::json::parse(folder_.read("layout/index.json"));
    const std::string name =
        index["manifests"][0]["annotations"]["org.opencontainers.image.ref.name"];
    must_run({"umoci", "unpack", "--image", "layout:" + name, "bundle"},
             {.folder = folder_.path()});
    fs::permissions(folder_.path("bundle"), fs::perms::others_exec, fs::perm_options::add);

    const auto process = nlohmann::json::parse(folder_.read("bundle/config.json")).at("process");
    entry_point_ = process.at("args").get<Command>();
    sandbox_ = {.root = folder_.path("bundle/rootfs"),
                .user = process.at("user").at("uid"),
                .group = process.at("user").at("gid"),
                .flags = {"--chdir", process.at("cwd")}};
    for (const std::string& setting : process.at("env").get<Command>()) {
      const size_t equals = setting.find('=');
      sandbox_.set_variable(setting.substr(0, equals), setting.substr(equals + 1));
    }
    // A new volume starts as the image's folder is.
    sandbox_.flags.insert(sandbox_.flags.end(),
                          {"--bind", sandbox_.root + "/var/lib/gslbd", "/var/lib/gslbd"});
  }

  static std::string answer_for(const std::string& subnet, Over transport = Over::kUdp) {
    return ask("127.0.0.1", {.name = "app.gslb.example.com", .subnet = subnet}, transport)
        .summary();
  }

  void expect_answers_as_it_comes() const {
    open_ports_from(0);  // As Docker does, in a container's own network.
    const Process container(sandbox_.command(entry_point_));
    ASSERT_TRUE(container.wait_for("serving")) << container.output();
    EXPECT_EQ(answer_for("49.36.100.0/24"), "203.0.113.10");
    EXPECT_EQ(answer_for("73.15.2.0/24", Over::kTcp), "198.51.100.10");
    must_run(sandbox_.command({"gslbctl", "drain", "ap-south-1", "--force"}));
    must_run(sandbox_.command({"gslbctl", "undrain", "ap-south-1"}));
    EXPECT_EQ(stop_sandbox(container), 0);
    EXPECT_THAT(container.output(), ::testing::Not(HasSubstr("error")));
  }

  // The alias is looked up by c-ares, and the probe's address by the C library.
  void expect_lookups_and_trusted_probes() const {
    const TempFolder outside;
    const Certificate certificate(outside, "lb.example.net");
    outside.write("zone", "@ 60 SOA a. b. 1 1 1 1 1\n@ 60 NS a.\nlb 60 A 127.0.0.1\n");
    const Gslbd world(outside, R"(
listen: 127.0.0.53
admin: {listen: "127.0.0.1:8443", tls: {cert_file: lb.example.net.crt, key_file: lb.example.net.key}}
zones: {example.net: {file: zone}})");

    Sandbox sandbox = sandbox_;
    sandbox.mount(folder_.write("resolv.conf", "nameserver 127.0.0.53\n"), "/etc/resolv.conf");
    const std::string bundle = "/etc/ssl/certs/ca-certificates.crt";
    const std::string authorities = folder_.read("bundle/rootfs" + bundle);
    EXPECT_GT(split(authorities, '\n').size(), 2000U);
    sandbox.mount(folder_.write("authorities", authorities + certificate.pem), bundle);
    sandbox.mount(folder_.write("gslbd.yaml", R"(
listen: 127.0.0.1
zones: {gslb.example.com: {nameservers: ns.example.net}}
regions: {east: {location: [0, 0]}}
services:
  app.gslb.example.com:
    all_down: servfail
    probe: {type: https, host: lb.example.net, port: 8443, path: /healthz, timeout: 20s, interval: 20s}
    endpoints: {region: east, alias: lb.example.net, probe_address: lb.example.net})"),
                  "/etc/gslbd/gslbd.yaml");
    const Process container(sandbox.command(entry_point_));
    ASSERT_TRUE(container.wait_for("serving")) << container.output();
    EXPECT_TRUE(wait_until([&] { return answer_for("49.36.100.0/24") == "127.0.0.1"; }))
        << container.output();
    EXPECT_EQ(stop_sandbox(container), 0);
  }

  // Bubblewrap ignores the capabilities of files, so this takes the steps of runc itself.
  [[nodiscard]] Command with_only(const std::string& capability) const {
    std::vector<std::string> others;
    const int last = std::stoi(must_run({"cat", "/proc/sys/kernel/cap_last_cap"}));
    for (int number = 0; number <= last; ++number) others.push_back(std::to_string(number));
    std::erase(others, capability);
    return {"unshare",
            "--mount",
            "--pid",
            "--kill-child",
            "--mount-proc=" + sandbox_.root + "/proc",
            *find_program("capsh"),
            "--chroot=" + sandbox_.root,
            "--drop=" + join(others, ","),
            "--keep=1",
            fmt::format("--gid={}", sandbox_.group),
            fmt::format("--uid={}", sandbox_.user),
            "--caps=" + (capability.empty() ? "=" : capability + "=ep"),
            "--no-new-privs",
            "--shell=" + entry_point_.front(),
            "--",
            "-c",
            "/etc/gslbd/gslbd.yaml"};
  }

  void expect_port_53_only_by_the_capability() const {
    open_ports_from(1024);
    const Finished refused = run(with_only(""));
    EXPECT_THAT(refused.err, HasSubstr("0.0.0.0:53"));
    const Process container(with_only(std::to_string(CAP_NET_BIND_SERVICE)));
    ASSERT_TRUE(container.wait_for("serving")) << container.output();
    EXPECT_EQ(answer_for("49.36.100.0/24"), "203.0.113.10");
    EXPECT_EQ(stop_sandbox(container), 0);
  }

  void expect_licences() const {
    for (const char* name : {"gslbd", "libc6", "libstdc++6", "ca-certificates", "netbase"}) {
      EXPECT_GT(fs::file_size(fmt::format("{}/usr/share/doc/{}/copyright", sandbox_.root, name)),
                0U);
    }
    EXPECT_TRUE(fs::exists(sandbox_.root + "/usr/share/common-licenses/LGPL-2.1"));
  }

  Sandbox sandbox_;
  Command entry_point_;
};

// One test, since to build the image takes seconds.
TEST_F(Image, ServesAsItsOwnUserOnAReadOnlyRoot) {
  build_and_unpack();
  EXPECT_NE(sandbox_.user, 0U);
  expect_licences();
  expect_answers_as_it_comes();
  expect_lookups_and_trusted_probes();
  expect_port_53_only_by_the_capability();
}

}  // namespace
}  // namespace gslb::test::container_tests
