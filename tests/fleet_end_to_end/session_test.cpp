#include <gmock/gmock.h>

#include "server/fleet/encoding.h"
#include "server/fleet/etcd_session.h"
#include "tests/fleet_end_to_end/etcd_cluster.h"
#include "tests/support/certificates.h"
#include "tests/support/gslbd.h"
#include "tests/support/http_call.h"
#include "tests/support/must.h"
#include "tests/support/private_network.h"
#include "tools/mock_region/mock_region.h"

namespace gslb::test::fleet_end_to_end_tests {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

// One session, and a copy of the keys that it has passed on.
class Sessions : public PrivateNetworkTest {
 protected:
  void SetUp() override {
    PrivateNetworkTest::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    CANNOT_RUN_UNLESS(have_etcd(), kNoEtcd);
  }

  void open(fleet::EtcdSettings settings) {
    const auto copy = [this](std::span<const fleet::EtcdEntry> entries) {
      for (const fleet::EtcdEntry& entry : entries)
        keys_[entry.key] = entry.value.value_or("deleted");
    };
    const auto join = [this, copy](std::span<const fleet::EtcdEntry> listing) {
      copy(listing);
      if (after_listing_) std::exchange(after_listing_, {})();
    };
    problems_.clear();
    session_.emplace(loop_, std::move(settings),
                     fleet::EtcdSession::Callbacks{
                         join, copy, [] {}, [this] { problems_ += session_->problem() + "\n"; }});
  }

  bool run_until(const std::function<bool()>& condition) {
    return wait_until([&] {
      uv_run(loop_.get(), UV_RUN_NOWAIT);
      return condition();
    });
  }

  bool meets(std::string_view problem) {
    return run_until([&] { return problems_.find(problem) != std::string::npos; });
  }

  // Stands in for a member that has no keys, and whose watch gives `watch`.
  static std::unique_ptr<MockRegion> faulty_member(const MockReply& watch) {
    auto member = must(MockRegion::start(must(SocketAddress::parse("127.0.0.1:2379"))));
    const std::string lease = R"({"header": {"revision": "9"}, "ID": "7", "TTL": "5"})";
    member->set_reply("/v3/lease/grant", {.body = lease});
    member->set_reply("/v3/lease/keepalive", {.body = lease});
    member->set_reply("/v3/kv/range", {.body = R"({"header": {"revision": "1"}})"});
    member->set_reply("/v3/watch", watch);
    return member;
  }

  static void put(const EtcdCluster& etcd, const std::string& key, const std::string& value) {
    const nlohmann::json pair{{"key", to_base64(key)}, {"value", to_base64(value)}};
    ASSERT_FALSE(etcd.call("/v3/kv/put", pair).is_null());
  }

  Loop loop_;
  std::optional<fleet::EtcdSession> session_;
  std::map<std::string, std::string> keys_;
  std::string problems_;
  Task after_listing_;  // Runs once.
};

TEST_F(Sessions, SayWhatAMemberWithoutItsGatewayLacks) {
  const EtcdCluster etcd("http://127.0.0.1", 1, {"--enable-grpc-gateway=false"});
  open({{etcd.url(0)}});
  EXPECT_TRUE(meets("enable-grpc-gateway: true")) << problems_;
}

TEST_F(Sessions, GiveTheReasonInANewerMembersRefusal) {
  const auto member = faulty_member({});
  member->set_reply("/v3/lease/grant",
                    {404, R"({"code": 5, "message": "etcdserver: lease not found"})"});
  open({{"http://127.0.0.1:2379"}});
  EXPECT_TRUE(meets("2379: etcdserver: lease not found (HTTP 404)\n")) << problems_;
}

TEST_F(Sessions, UseAClientCertificateAndKeepToTheirPrefix) {
  const TempFolder folder;
  const Certificate server(folder, "etcd");
  const Certificate client(folder, "ns1");
  // The gateway is itself a client of etcd, with the server's certificate.
  const EtcdCluster etcd(
      "https://127.0.0.1", 1,
      {"--cert-file=" + server.file, "--key-file=" + server.key_file, "--client-cert-auth",
       "--trusted-ca-file=" + folder.write("clients.pem", client.pem + server.pem)},
      {"--cacert", server.file, "--cert", client.file, "--key", client.key_file});
  put(etcd, "/dns/listed", "1");
  put(etcd, "/dns2/another", "2");

  open({{etcd.url(0)}, {.ca_file = server.file}, "/dns/"});
  EXPECT_TRUE(meets(etcd.url(0)));
  EXPECT_EQ(session_->sessions(), 0U) << "it has no certificate";
  open({{etcd.url(0)}, {true, client.file, client.file, client.key_file}, "/dns/"});
  EXPECT_TRUE(meets("certificate"));

  open({{etcd.url(0)}, {true, server.file, client.file, client.key_file}, "/dns/"});
  ASSERT_TRUE(run_until([&] { return session_->joined(); })) << problems_;
  put(etcd, "/dns0", "3");
  put(etcd, "/dns/watched", "4");
  EXPECT_TRUE(run_until([&] { return keys_.contains("watched"); }));
  EXPECT_THAT(keys_, ElementsAre(Pair("listed", "1"), Pair("watched", "4")));

  const Gslbd gslbd(folder, R"(
listen: 127.0.0.1
workers: 1
zones: {example.com: {nameservers: [ns.example.net]}}
fleet:
  node: ns1
  etcd: https://127.0.0.1:23790
  prefix: /dns
  tls: {ca_file: etcd.crt, cert_file: ns1.crt, key_file: ns1.key}
)");
  EXPECT_TRUE(run_until([&] { return keys_.contains("nodes/ns1"); }));
}

// A simple token lapses when it is not used, and the other kind after a set time.
class Logins : public Sessions, public ::testing::WithParamInterface<bool> {
 protected:
  static void require_logins(const EtcdCluster& etcd) {
    const nlohmann::json rights{{"permType", "READWRITE"},
                                {"key", to_base64("/gslbd/")},
                                {"range_end", to_base64("/gslbd0")}};
    const std::pair<std::string, nlohmann::json> calls[] = {
        {"user/add", {{"name", "root"}, {"password", "unused"}}},
        {"user/grant", {{"user", "root"}, {"role", "root"}}},
        {"user/add", {{"name", "dns"}, {"password", "open sesame"}}},
        {"role/add", {{"name", "fleet"}}},
        {"role/grant", {{"name", "fleet"}, {"perm", rights}}},
        {"user/grant", {{"user", "dns"}, {"role", "fleet"}}},
        {"enable", {}}};
    for (const auto& [path, body] : calls) {
      ASSERT_FALSE(etcd.call("/v3/auth/" + path, body).is_null()) << path;
    }
  }

  bool writes(const std::string& key) {
    session_->commit({.writes = {{key, {"1"}}}}, [](const Result<fleet::EtcdReply>& /*reply*/) {});
    return run_until([&] { return keys_.contains(key); });
  }
};

TEST_P(Logins, AreRenewedWithinASession) {
  const TempFolder folder;
  const std::string key = folder.path("jwt.key");
  must_run({"openssl", "ecparam", "-genkey", "-name", "prime256v1", "-noout", "-out", key});
  const EtcdCluster etcd(
      "http://127.0.0.1", 1,
      {"--bcrypt-cost=4", GetParam() ? "--auth-token=jwt,sign-method=ES256,ttl=3s,priv-key=" + key
                                     : "--auth-token-ttl=1"});
  open({.endpoints = {etcd.url(0)}, .user = "dns", .password = "open sesame"});
  ASSERT_TRUE(run_until([&] { return session_->joined(); })) << problems_;
  ASSERT_TRUE(writes("open")) << problems_;
  require_logins(etcd);
  ASSERT_TRUE(writes("first")) << problems_;

  // Asking sooner would keep a simple token alive. The session's is older than this one.
  const auto lapses = [&] {
    const std::string token =
        etcd.call("/v3/auth/authenticate", {{"name", "dns"}, {"password", "open sesame"}})
            .at("token");
    const Time later = steady_now() + 4s;
    return run_until([&] { return steady_now() > later; }) &&
           http({.method = "POST",
                 .url = etcd.url(0) + "/v3/kv/range",
                 .body = R"({"key": "L2dzbGJkL2E="})",
                 .headers = {"Authorization: " + token}})
                   .status == 401;
  };
  ASSERT_TRUE(lapses());
  EXPECT_TRUE(writes("second"));
  EXPECT_THAT(problems_, ::testing::Not(HasSubstr("token")));

  open({{etcd.url(0)}});
  EXPECT_TRUE(meets("set fleet.user and fleet.password_file")) << problems_;
  open({.endpoints = {etcd.url(0)}, .user = "dns", .password = "open barley"});
  EXPECT_TRUE(meets("invalid user ID or password")) << problems_;

  open({.endpoints = {etcd.url(0)}, .user = "dns", .password = "open sesame"});
  folder.write("etcd.password", "\xEF\xBB\xBFopen sesame\r\n");
  const Gslbd gslbd(folder, R"(
listen: 127.0.0.1
workers: 1
zones: {example.com: {nameservers: [ns.example.net]}}
fleet: {node: ns1, etcd: "http://127.0.0.1:23790", user: dns, password_file: etcd.password}
)");
  EXPECT_TRUE(run_until([&] { return keys_.contains("nodes/ns1"); }));
}

INSTANTIATE_TEST_SUITE_P(SimpleAndSigned, Logins, ::testing::Bool());

TEST_F(Sessions, RecoverFromADeadMemberACompactedWatchAndALostLease) {
  const EtcdCluster etcd("http://127.0.0.1", 1);
  // The watch is not sent until the loop turns again.
  after_listing_ = [&] {
    put(etcd, "/gslbd/missed", "1");
    put(etcd, "/other", "2");
    const nlohmann::json revision = etcd.call("/v3/maintenance/status").at("header").at("revision");
    EXPECT_FALSE(etcd.call("/v3/kv/compaction", {{"revision", revision}}).is_null());
  };
  open({{"http://127.0.0.1:2379", etcd.url(0)}});
  EXPECT_TRUE(meets("refused"));
  EXPECT_TRUE(meets("compacted"));
  ASSERT_TRUE(run_until([&] { return keys_.contains("missed"); }));

  const fleet::LeaseId lost = session_->lease();
  ASSERT_FALSE(etcd.call("/v3/lease/revoke", {{"ID", std::to_string(lost)}}).is_null());
  EXPECT_TRUE(meets("lease has expired"));
  EXPECT_TRUE(run_until([&] { return session_->joined() && session_->lease() != lost; }));
  put(etcd, "/gslbd/later", "3");
  EXPECT_TRUE(run_until([&] { return keys_.contains("later"); }));
}

TEST_F(Sessions, TellAStalledWatchFromOtherUsersWrites) {
  const auto member = faulty_member({.hang = true});
  open({{member->url("")}});
  ASSERT_TRUE(run_until([&] { return member->request_count("/v3/kv/range") >= 2; }));
  const size_t beats = member->request_count("/v3/lease/keepalive");
  ASSERT_TRUE(run_until([&] { return member->request_count("/v3/lease/keepalive") > beats; }));
  EXPECT_THAT(problems_, ::testing::Not(HasSubstr("stalled")));

  member->set_reply("/v3/lease/keepalive",
                    {.body = R"({"header": {"revision": "20"}, "ID": "7", "TTL": "5"})"});
  member->set_reply("/v3/kv/range", {.body = R"({"header": {"revision": "9"},
      "kvs": [{"key": "L2dzbGJkL2E=", "mod_revision": "15"}]})"});
  EXPECT_TRUE(meets("the watch has stalled"));
}

}  // namespace
}  // namespace gslb::test::fleet_end_to_end_tests
