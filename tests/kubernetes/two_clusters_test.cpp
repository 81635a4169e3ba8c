#include "tests/kubernetes/real_site.h"
#include "tests/support/dns_client.h"
#include "tests/support/must.h"
#include "tests/support/paths.h"
#include "tests/support/peers.h"
#include "tools/mock_region/mock_region.h"

namespace gslb::test::kubernetes_tests {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kEast = "127.1.0.1";
constexpr const char* kWest = "127.2.0.1";
constexpr const char* kApiService =
    R"({"policy": "failover", "endpoints": {"region": "e", "addresses": "127.9.0.1"}})";

class TwoClusters : public RealSite {
 protected:
  static std::unique_ptr<MockRegion> load_balancer(const std::string& address) {
    return must(MockRegion::start(must(SocketAddress::parse(address, 8080))));
  }

  [[nodiscard]] std::string config(const std::string& listen = "127.0.0.53",
                                   const std::string& rest = "admin: {}") const {
    return fmt::format(R"(
listen: {}
workers: 1
resolvers: 127.0.0.2
zones: {{gslb.example.com: {{nameservers: ns.example.net, dnssec: {{keys: '{}'}}}}}}
regions: {{e: {{location: [0, 90]}}, w: {{location: [0, -90]}}}}
kubernetes:
  clusters:
    east: {{kubeconfig: {}, region: e, names: "*.gslb.example.com"}}
    west: {{kubeconfig: {}, region: w, names: "*.gslb.example.com"}}
  templates:
    default: {{policy: failover, probe: {{port: 8080, interval: 300ms, timeout: 5s}}}}
{})",
                       listen, folder_.path("keys/"), east_->kubeconfig(), west_->kubeconfig(),
                       rest);
  }

  void start_with_what_is_there() {
    create(*west_, app_in_west_);
    folder_.write("gslbd.yaml", config());
    gslbctl({"dnssec", "keygen", "gslb.example.com"});
    gslbd_.emplace(folder_, config());
    expect_answer("app", kWest);
    create(*east_, app_in_east_);
    expect_answer("app", kEast);
    EXPECT_EQ(east_balancer_->requests().at(0).headers.at("host"), "app.gslb.example.com:8080");
    EXPECT_THAT(ask("127.0.0.53", {.name = "app.gslb.example.com", .dnssec = true}).answer,
                Contains(Field(&ReplyRecord::type, "RRSIG")));
  }

  void follow_each_way_of_leaving() {
    const Json brief = service("brief", "brief.gslb.example.com", "::1");
    create(*west_, brief);
    expect_answer("brief", "::1", "AAAA");
    patch(*west_, brief, R"({"metadata": {"labels": null, "finalizers": ["example.com/slow"]}})");
    expect_answer("brief", "NXDOMAIN", "AAAA");
    patch(*west_, brief, R"({"metadata": {"labels": {"gslbd/steer": "true"}}})");
    expect_answer("brief", "::1", "AAAA");
    remove(*west_, brief);
    expect_answer("brief", "NXDOMAIN", "AAAA");
    remove(*east_, app_in_east_);
    expect_answer("app", kWest);
    create(*east_, app_in_east_);
    expect_answer("app", kEast);
  }

  void share_names_with_the_api() {
    EXPECT_EQ(admin_.call("PUT", "/v1/services/app.gslb.example.com", kApiService).status, 409);
    EXPECT_EQ(admin_.get("/v1/services?owner=kubernetes").at("services").at(0).at("owner"),
              "kubernetes");
    const std::string path = "/v1/services/late.gslb.example.com";
    ASSERT_EQ(admin_.call("PUT", path, kApiService).status, 201);
    create(*east_, service("late", "late.gslb.example.com", kEast));
    expect_status(0, "/problems/0/reason", "taken");
    EXPECT_THAT(gslbctl({"status"}), HasSubstr("skipped: that name belongs to the API"));
    EXPECT_THAT(gslbctl({"explain", "late.gslb.example.com"}),
                HasSubstr("default/late in cluster east is skipped"));
    EXPECT_EQ(admin_.metric(R"(gslbd_kubernetes_problems{cluster="east",reason="taken"})"), 1);
    EXPECT_EQ(admin_.call("DELETE", path).status, 200);
    expect_answer("late", kEast);
  }

  void drain_through_a_reload_and_a_takeover() {
    gslbctl({"drain", "e", "--service", "app.gslb.example.com", "--force"});
    expect_answer("app", kWest);
    gslbctl({"reload"});
    EXPECT_EQ(answer("app"), kWest);
    east_->freeze();
    const Gslbd successor(folder_, config(), {"--replace"});
    EXPECT_EQ(gslbd_->process().wait(), 0);
    EXPECT_EQ(answer("late"), kEast);
    EXPECT_EQ(answer("app"), kWest);
    east_->thaw();
    gslbctl({"undrain", "e", "--service", "app.gslb.example.com"});
  }

  void lose_a_cluster_and_restart() {
    gslbd_.emplace(folder_, config());
    expect_answer("app", kEast);
    east_->kill();
    expect_status(0, "/stale", true);
    EXPECT_EQ(admin_.metric(R"(gslbd_kubernetes_stale{cluster="east"})"), 1);
    EXPECT_EQ(run({program_path("gslbd"), "-c", gslbd_->config_path(), "--check"}).status, 0);
    gslbd_.emplace(folder_, config());
    EXPECT_EQ(answer("app"), kEast);
    east_balancer_.reset();
    expect_answer("app", kWest);
    east_balancer_ = load_balancer(kEast);
    expect_answer("app", kEast);
  }

  void rebuild_it() {
    east_->lose_data();
    east_->start();
    expect_status(0, "/retained_count", 2);
    EXPECT_THAT(gslbctl({"status"}), HasSubstr("no longer gives 2 endpoints"));
    create(*east_, app_in_east_);
    expect_status(0, "/retained", Json::array({"late.gslb.example.com"}));
    EXPECT_EQ(answer("late"), kEast);
    gslbctl({"reload", "--force"});
    expect_answer("late", "NXDOMAIN");
    EXPECT_EQ(answer("app"), kEast);
    EXPECT_THAT(gslbd_->log(), AllOf(HasSubstr("cluster east is stale"),
                                     Not(HasSubstr(KubeApiServer::kAdminToken))));
    gslbd_.reset();
  }

  // They share the etcd of the cluster west. The second cannot reach the cluster east.
  void vote_in_a_fleet_that_sees_different_objects() {
    const auto fleet = [](const char* node) {
      return fmt::format("fleet: {{node: {}, etcd: 'http://127.0.0.1:7444'}}\n", node);
    };
    gslbd_.emplace(folder_, config("127.0.0.53", fleet("ns1") + "admin: {}"));
    east_->kill();
    const TempFolder other;
    const Gslbd second(other, config("127.0.0.54", fleet("ns2")));
    EXPECT_TRUE(wait_until([&] { return answer("app", "A", "127.0.0.54") == kWest; }));
    Json nodes;
    EXPECT_TRUE(wait_until([&] {
      nodes = admin_.get("/v1/status").at("fleet").at("nodes");
      return nodes.size() == 2 && nodes[1].at("votes_up") == 1;
    })) << nodes;
    EXPECT_EQ(nodes[1].at("differs_in"), Json::array());
  }

  std::optional<KubeApiServer> east_;
  std::optional<KubeApiServer> west_;
  std::unique_ptr<MockRegion> east_balancer_;
  const Json app_in_east_ = service("app", "app.gslb.example.com", kEast);
  const Json app_in_west_ = ingress("app", "app.gslb.example.com", "lb.example.net");
};

TEST_F(TwoClusters, MakeOneNameThatOutlastsEither) {
  CANNOT_RUN_UNLESS(have_peers(), kNoPeers);
  const Nsd resolver("127.0.0.2",
                     {root_zone("127.0.0.2", fmt::format("lb.example.net. A {}", kWest))});
  east_.emplace(6443);
  west_.emplace(7443);
  east_balancer_ = load_balancer(kEast);
  const auto west_balancer = load_balancer(kWest);
  start_with_what_is_there();
  follow_each_way_of_leaving();
  share_names_with_the_api();
  drain_through_a_reload_and_a_takeover();
  lose_a_cluster_and_restart();
  rebuild_it();
  vote_in_a_fleet_that_sees_different_objects();
}

}  // namespace
}  // namespace gslb::test::kubernetes_tests
