#include <gmock/gmock.h>
#include <sys/socket.h>

#include <nlohmann/json.hpp>

#include "base/ip.h"
#include "base/text.h"
#include "tests/support/admin_client.h"
#include "tests/support/dns_client.h"
#include "tests/support/gslbd.h"
#include "tests/support/must.h"
#include "tests/support/paths.h"
#include "tests/support/peers.h"
#include "tests/support/private_network.h"

namespace gslb::test::aliases_tests {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kProvider = "127.0.0.2";
constexpr const char* kUnbound = "127.0.0.3";
constexpr const char* kOurs = "127.0.0.53";
constexpr const char* kFixed = "127.2.0.1";

// It answers nothing, but a TCP probe of it passes.
FileDescriptor open_port(const std::string& address, int type = SOCK_STREAM) {
  sockaddr_storage storage{};
  const socklen_t size = must(SocketAddress::parse(address)).to_sockaddr(storage);
  FileDescriptor port(socket(storage.ss_family, type | SOCK_CLOEXEC, 0));
  CHECK(bind(port.get(), reinterpret_cast<sockaddr*>(&storage), size) == 0);
  CHECK(type != SOCK_STREAM || listen(port.get(), SOMAXCONN) == 0);
  return port;
}

// NSD is the root, and the provider of the load balancers. Unbound resolves those for gslbd, and
// validates gslbd's signed zone for the test.
class Aliases : public PrivateNetworkTest {
 protected:
  void SetUp() override {
    PrivateNetworkTest::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    CANNOT_RUN_UNLESS(have_peers(), kNoPeers);
    for (const char* host : {"127.1.0.1", "127.1.0.2", "127.1.0.3", kFixed}) {
      ports_.push_back(open_port(fmt::format("{}:443", host)));
    }
    write_zone("");
    folder_.write("gslbd.yaml", config());
    gslbctl({"dnssec", "keygen", "example.com"});
    const std::string anchor = folder_.write("ds", gslbctl({"dnssec", "ds", "example.com"}));
    provider_.emplace(kProvider, std::vector{provided("lb A 127.1.0.1")});
    unbound_.emplace(kUnbound, kProvider,
                     fmt::format("trust-anchor-file: \"{}\"\n  cache-max-ttl: 0\n"
                                 "  cache-max-negative-ttl: 0\n  interface: ::1",
                                 anchor));
  }

  static ZoneText provided(const std::string& records) {
    return root_zone(kProvider,
                     fmt::format("example.com. NS ns.example.com.\nns.example.com. A {}\n"
                                 "$TTL 1\n$ORIGIN example.net.\n{}",
                                 kOurs, records));
  }
  void provide(const std::string& records) { provider_->replace(provided(records)); }

  void write_zone(const std::string& lines) {
    folder_.write("zone", fmt::format("$TTL 1\n@ SOA ns admin 1 60 60 60 1\n@ NS ns\nns A {}\n{}",
                                      kOurs, lines));
  }

  static std::string config(std::string_view resolvers = kUnbound,
                            std::string_view host = "lb.example.net") {
    return fmt::format(R"(
listen: {}
workers: 1
admin: {{}}
resolvers: [{}]
zones: {{example.com: {{file: zone, dnssec: {{keys: keys/}}}}}}
regions: {{east: {{location: [0, 90]}}, west: {{location: [0, -90]}}}}
services:
  example.com:
    ttl: 1s
    policy: failover
    probe: {{type: tcp, port: 443, interval: 200ms}}
    endpoints: [{{region: east, alias: {}}}, {{region: west, addresses: {}}}]
)",
                       kOurs, resolvers, host, kFixed);
  }

  std::string gslbctl(Command arguments) const {
    arguments.insert(arguments.begin(),
                     {program_path("gslbctl"), "-c", folder_.path("gslbd.yaml")});
    return must_run(arguments);
  }

  static std::string answer(const std::string& name = "example.com", const char* type = "A") {
    return ask(kOurs, {.name = name, .type = type}).summary();
  }
  static bool comes_to_answer(const std::string& want, const std::string& name = "example.com",
                              const char* type = "A") {
    return wait_until([&] { return answer(name, type) == want; });
  }
  static std::string validated(const std::string& name = "example.com", const char* type = "A") {
    DnsReply reply = ask(kUnbound, {.name = name, .type = type, .recurse = true, .dnssec = true});
    std::erase_if(reply.answer, [](const ReplyRecord& record) { return record.type == "RRSIG"; });
    return reply.authenticated ? reply.summary() : "not secure: " + reply.summary();
  }

  [[nodiscard]] std::optional<double> metric(std::string_view name) const {
    return admin_.metric(
        fmt::format(R"(gslbd_alias_{}{{alias="lb.example.net",family="ipv4"}})", name));
  }
  [[nodiscard]] bool comes_to_fail_with(const std::string& error) const {
    return wait_until([&] { return admin_.get("/v1/status")["aliases"][0]["error"] == error; });
  }
  [[nodiscard]] nlohmann::json reload() const {
    return nlohmann::json::parse(admin_.call("POST", "/v1/reload").body);
  }

  TempFolder folder_;
  AdminClient admin_{"http://127.0.0.1:8053", folder_.path("state")};
  std::vector<FileDescriptor> ports_;
  std::optional<Nsd> provider_;
  std::optional<Unbound> unbound_;
  std::optional<Gslbd> gslbd_;
};

TEST_F(Aliases, ASignedApexFollowsItsLoadBalancerAndItsProbes) {
  gslbd_.emplace(folder_, config());
  EXPECT_EQ(answer(), "127.1.0.1") << "from the first query";
  EXPECT_EQ(validated(), "127.1.0.1");
  EXPECT_EQ(validated("example.com", "AAAA"), "NOERROR");

  provide("lb CNAME edge\nedge A 127.1.0.2\nedge A 127.1.0.3");
  EXPECT_TRUE(wait_until([] {
    const std::string now = answer();
    EXPECT_THAT(now, ::testing::StartsWith("127.1.0.")) << "a swap is no failover";
    return now == "127.1.0.2 127.1.0.3";
  }));
  EXPECT_EQ(validated(), "127.1.0.2 127.1.0.3");

  provide("lb A 127.1.0.9");
  EXPECT_TRUE(comes_to_answer(kFixed));
  EXPECT_EQ(validated(), kFixed);
  EXPECT_EQ(admin_.get("/v1/status")["generation"], 1);
}

TEST_F(Aliases, TheLastGoodSetOutlastsFailuresAReloadAHandoverAndACrash) {
  gslbd_.emplace(folder_, config());
  provide("lb A 127.1.0.2");
  ASSERT_TRUE(comes_to_answer("127.1.0.2"));
  EXPECT_EQ(metric("stale"), 0);
  provide("lb TXT empty");
  ASSERT_TRUE(comes_to_fail_with("it has no A record"));
  EXPECT_EQ(validated(), "127.1.0.2");
  EXPECT_EQ(metric("stale"), 1);
  EXPECT_EQ(metric("addresses"), 1);
  EXPECT_THAT(gslbctl({"status"}), HasSubstr("lb.example.net (ipv4) is stale"));

  unbound_.reset();
  EXPECT_EQ(reload()["applied"], true);
  EXPECT_EQ(answer(), "127.1.0.2");
  const nlohmann::json resolved_at = admin_.get("/v1/status")["aliases"][0]["resolved_at"];
  {
    Gslbd successor(folder_, config(), {"--replace"});
    EXPECT_EQ(gslbd_->process().wait(), 0);
    EXPECT_EQ(answer(), "127.1.0.2");
    const nlohmann::json dated = admin_.get("/v1/status")["aliases"][0]["resolved_at"];
    EXPECT_LT(std::chrono::abs(must(parse_rfc3339(dated.get<std::string>())) -
                               must(parse_rfc3339(resolved_at.get<std::string>()))),
              50ms);
    successor.crash();
  }
  gslbd_.emplace(folder_, config());
  EXPECT_EQ(answer(), "127.1.0.2");
  EXPECT_TRUE(comes_to_fail_with("every resolver is unreachable, or answered SERVFAIL or REFUSED"));
}

TEST_F(Aliases, AReloadServesNewAliasesFromItsFirstQuery) {
  provide("lb A 127.1.0.1\nother A 127.1.0.3\nother AAAA 2001:db8::3");
  gslbd_.emplace(folder_, config());
  write_zone("www ALIAS other.example.net. ipv4 ipv6\nhalf ANAME lb.example.net. ipv4 ipv6\n");
  folder_.write("gslbd.yaml", config("'[::1]:53'", "other.example.net"));
  const nlohmann::json report = reload();
  EXPECT_EQ(answer("www.example.com"), "127.1.0.3");
  EXPECT_EQ(validated("www.example.com", "AAAA"), "2001:db8::3");
  EXPECT_TRUE(comes_to_answer("127.1.0.3"));

  // A family that is configured exists, whatever the lookups say.
  EXPECT_THAT(report["warnings"].dump(),
              HasSubstr("lb.example.net for IPv6: it has no AAAA record"));
  EXPECT_EQ(answer("half.example.com"), "127.1.0.1");
  EXPECT_EQ(answer("half.example.com", "AAAA"), "SERVFAIL");
  provide("lb A 127.1.0.1\nlb AAAA 2001:db8::1");
  EXPECT_TRUE(comes_to_answer("2001:db8::1", "half.example.com", "AAAA"));
  EXPECT_EQ(answer("www.example.com"), "127.1.0.3");
}

TEST_F(Aliases, AWriteThatLeavesOnlyAMistypedOneIsRefused) {
  gslbd_.emplace(folder_, config());
  const auto put = [&](const char* host, const std::string& query = "") {
    const nlohmann::json keys{{"endpoints", {{"region", "east"}, {"alias", host}}}};
    return admin_.call("PUT", "/v1/services/shop.example.com" + query, keys.dump());
  };
  ASSERT_EQ(put("lb.example.net").status, 201);
  ASSERT_TRUE(comes_to_answer("127.1.0.1", "shop.example.com"));
  provide("lb A 127.1.0.1\nother A 127.1.0.3");
  for (const char* query : {"?dry_run=true", ""}) {
    EXPECT_THAT(put("typo.example.net", query).body, HasSubstr("would take shop.example.com down"));
    EXPECT_EQ(answer("shop.example.com"), "127.1.0.1");
    EXPECT_TRUE(wait_until([&] { return put("other.example.net", query).status == 200; }));
  }
  EXPECT_EQ(answer("shop.example.com"), "127.1.0.3");
}

TEST_F(Aliases, AnAliasThatComesToPointBackAtUsGoesStale) {
  gslbd_.emplace(folder_, config());
  provide("lb CNAME example.com.");
  EXPECT_TRUE(comes_to_fail_with(
      "the alias lb.example.net leads back to itself: lb.example.net -> example.com -> "
      "lb.example.net"));
  EXPECT_EQ(answer(), "127.1.0.1");
}

TEST_F(Aliases, ASilentResolverIsPassedOverAndALongAnswerComesOverTcp) {
  const FileDescriptor silent = open_port("127.0.0.4:53", SOCK_DGRAM);
  std::string records = "lb A 127.1.0.1\n";
  for (int host = 1; host <= 200; ++host) records += fmt::format("many A 127.3.0.{}\n", host);
  provide(records);
  write_zone("many ALIAS many.example.net.\n");
  gslbd_.emplace(folder_, config(fmt::format("127.0.0.4, {}", kUnbound)));
  EXPECT_TRUE(comes_to_answer("127.1.0.1"));
  EXPECT_TRUE(wait_until(
      [] { return ask(kOurs, {.name = "many.example.com"}, Over::kTcp).answer.size() == 32; }));
}

TEST_F(Aliases, SilentResolversDoNotKeepItFromStarting) {
  const FileDescriptor silent = open_port("127.0.0.4:53", SOCK_DGRAM);
  gslbd_.emplace(folder_, config("127.0.0.4"));
  EXPECT_EQ(answer(), kFixed);
  EXPECT_EQ(metric("addresses"), 0);
  EXPECT_THAT(gslbd_->log(), HasSubstr("there was no answer within 2s"));
}

TEST_F(Aliases, OfflineCommandsLookNothingUp) {
  const FileDescriptor silent = open_port("127.0.0.4:53", SOCK_DGRAM);
  write_zone("www ALIAS other.example.net.\n");
  const std::string path = folder_.write("gslbd.yaml", config("127.0.0.4"));
  EXPECT_THAT(must_run({program_path("gslbd"), "-c", path, "--check"}),
              HasSubstr("2 hosts of aliases were not looked up"));
  EXPECT_THAT(gslbctl({"explain", "example.com", "--offline"}), HasSubstr(" 240."));
  EXPECT_THAT(gslbctl({"explain", "www.example.com", "--offline"}), HasSubstr(" 240."));
  const std::string diff =
      gslbctl({"diff", folder_.write("new.yaml", config("127.0.0.4", "next.example.net"))});
  EXPECT_THAT(diff, HasSubstr("next.example.net"));
  EXPECT_THAT(diff, Not(HasSubstr(" 240.")));

  char byte = 0;
  EXPECT_EQ(recv(silent.get(), &byte, 1, MSG_DONTWAIT), -1);
}

}  // namespace
}  // namespace gslb::test::aliases_tests
