#include "tests/fleet_end_to_end/three_nodes.h"

#include <algorithm>

#include "base/text.h"
#include "probes/client/http_client.h"
#include "tests/support/must.h"
#include "tests/support/paths.h"

namespace gslb::test {
namespace {

constexpr const char* kNearEnd = "198.51.100.1";
constexpr const char* kService = "app.gslb.example.com";

constexpr std::string_view kNodeConfig = R"(
listen: {address}
workers: 1
admin: {{listen: {address}}}
zones:
  gslb.example.com: {{nameservers: [ns.example.com]}}
regions:
  a: {{location: [0, 0]{load}}}
  b: {{location: [0, 10]}}
  c: {{location: [0, 20]}}
services:
  app.gslb.example.com:
    policy: failover
    ttl: {ttl}
    {service}
    probe: {{{kind}, {probe}}}
    endpoints:
      - {{region: a, addresses: [127.1.0.1], probe_address: "198.51.100.1:8080"}}
      - {{region: b, addresses: [127.2.0.1], probe_address: "198.51.100.1:8081"}}
      - {{region: c, addresses: [127.3.0.1], probe_address: "198.51.100.1:8082"}}
)";

// These tests poll too much to start the curl program for each call.
HttpOutcome perform(const probes::HttpRequest& request) {
  Loop loop;
  probes::HttpClient client(loop);
  HttpOutcome outcome;
  client.start(request, [&](const probes::HttpResponse& response) {
    outcome = {response.status, response.answered() ? response.body : response.cause};
    loop.stop();
  });
  loop.run();
  return outcome;
}

}  // namespace

void ThreeNodes::SetUp() {
  PrivateNetworkTest::SetUp();
  if (IsSkipped() || HasFatalFailure()) return;
  CANNOT_RUN_UNLESS(have_etcd(), kNoEtcd);
  CANNOT_RUN_UNLESS(find_program("nft"), "nftables is not installed");
  link_.emplace();
  for (size_t region = 0; region < regions_.size(); ++region) {
    regions_[region] = must(MockRegion::start(must(SocketAddress::parse(kNearEnd, 8080 + region))));
  }
  etcd_.emplace(fmt::format("http://{}", kNearEnd), 3);
}

std::string ThreeNodes::config_for(std::string_view address) const {
  const std::string load = setup_.load.empty() ? "" : ", load: {" + setup_.load + "}";
  return fmt::format(kNodeConfig, fmt::arg("address", address), fmt::arg("load", load),
                     fmt::arg("ttl", setup_.ttl), fmt::arg("service", setup_.service),
                     fmt::arg("kind", setup_.probe_kind), fmt::arg("probe", setup_.probe));
}

std::string ThreeNodes::configure(size_t node) {
  std::string config = config_for(kAddresses[node]) + setup_.rest + '\n';
  // Each starts at a member of its own, so that the loss of any member is some node's.
  if (setup_.in_fleet) {
    config += fmt::format("fleet: {{node: ns{}, etcd: ['{}', '{}', '{}']}}\n", node,
                          etcd_->url(node), etcd_->url((node + 1) % 3), etcd_->url((node + 2) % 3));
  }
  folders_[node].write("gslbd.yaml", config);
  return config;
}

void ThreeNodes::start(size_t node) {
  const auto launch = [&] {
    nodes_[node].emplace(folders_[node], configure(node), Command(), options_[node],
                         programs_[node]);
  };
  if (node == kFarNode) return link_->on_far_side(launch);
  launch();
}

void ThreeNodes::start_all() {
  for (const size_t node : kNodes) start(node);
  ASSERT_TRUE(all_come_to_vote());
}

void ThreeNodes::filter(const std::string& ports) {
  const std::string rules = fmt::format(R"(table inet cut {{
    chain leaving {{ type filter hook output priority 0; tcp dport {0} drop; }}
    chain arriving {{ type filter hook input priority 0; tcp sport {0} drop; }}
  }})",
                                        ports);
  link_->on_far_side([&] {
    must_run({*find_program("nft"), "-f", folders_[kFarNode].write("cut.nft", rules + "\n")});
  });
}

void ThreeNodes::stop_filtering() {
  link_->on_far_side([] { must_run({*find_program("nft"), "delete", "table", "inet", "cut"}); });
}

HttpOutcome ThreeNodes::call(size_t node, const std::string& method, const std::string& path,
                             const std::string& body, const std::string& key) const {
  const std::string token(trim(folders_[node].read("state/admin.token")));
  probes::HttpRequest request{.url = fmt::format("http://{}:8053{}", kAddresses[node], path),
                              .method = method,
                              .headers = {{"Authorization", "Bearer " + token}},
                              .body = body,
                              // Large writes are slow under ThreadSanitizer.
                              .timeout = 3 * kPatience,
                              .max_body = size_t{16} << 20};
  if (!key.empty()) request.headers.push_back({"Idempotency-Key", key});
  return perform(request);
}

nlohmann::json ThreeNodes::get(size_t node, const std::string& path) const {
  return nlohmann::json::parse(call(node, "GET", path).body);
}

nlohmann::json ThreeNodes::fleet_of(size_t node) const { return get(node, "/v1/status")["fleet"]; }

HttpOutcome ThreeNodes::persist(size_t node, const std::string& method, const std::string& path,
                                const std::string& body, std::string key) {
  if (key.empty()) key = std::to_string(++keys_used_);
  HttpOutcome outcome;
  EXPECT_TRUE(wait_until([&] {
    outcome = call(node, method, path, body, key);
    return outcome.status != 503;
  })) << outcome.body;
  return outcome;
}

nlohmann::json ThreeNodes::drain(size_t node, const std::string& region, const std::string& key) {
  const nlohmann::json order{{"region", region}, {"force", true}};
  const HttpOutcome outcome = persist(node, "POST", "/v1/drains", order.dump(), key);
  EXPECT_EQ(outcome.status, 201) << outcome.body;
  return nlohmann::json::parse(outcome.body);
}

void ThreeNodes::undrain(size_t node, const std::string& region) {
  const HttpOutcome outcome = persist(node, "DELETE", "/v1/drains?region=" + region);
  EXPECT_EQ(outcome.status, 200) << outcome.body;
}

Finished ThreeNodes::gslbctl(size_t node, Command arguments) const {
  arguments.insert(arguments.begin(), {program_path("gslbctl"), "-c",
                                       folders_[node].path("gslbd.yaml"), "--retry-for", "50s"});
  return run(arguments);
}

std::multiset<std::string> ThreeNodes::drained_regions(size_t node) const {
  std::multiset<std::string> regions;
  const nlohmann::json reply = get(node, "/v1/drains");
  for (const nlohmann::json& each : reply.at("drains")) {
    regions.insert(each.at("region").get<std::string>());
  }
  return regions;
}

std::string ThreeNodes::answer_of(size_t node) {
  return ask(kAddresses[node], {.name = kService}).summary();
}

bool ThreeNodes::all_come_to_answer(const std::string& address) {
  return wait_until([&] {
    return std::ranges::all_of(kNodes, [&](size_t node) { return answer_of(node) == address; });
  });
}

bool ThreeNodes::all_come_to_have(const std::multiset<std::string>& drained) const {
  const auto has_them = [&](size_t node) { return drained_regions(node) == drained; };
  return wait_until([&] { return std::ranges::all_of(kNodes, has_them); });
}

bool ThreeNodes::comes_to_be_alone(size_t node) const {
  return wait_until([&] { return fleet_of(node).at("alone") == true; });
}

bool ThreeNodes::all_come_to_vote() const {
  const auto counts_all = [this](size_t node) {
    const nlohmann::json nodes = fleet_of(node).at("nodes");
    return nodes.size() == 3 && std::ranges::all_of(nodes, [](const nlohmann::json& other) {
             return other.at("state") == "voting" && other.at("votes_up") > 0;
           });
  };
  return wait_until([&] { return std::ranges::all_of(kNodes, counts_all); });
}

void record_figure(const std::string& name, double value) {
  const std::string text = fmt::format("{:.3f}", value);
  fmt::print("{}: {}\n", name, text);
  ::testing::Test::RecordProperty(name, text);
}

Onlooker::Onlooker(std::set<std::string> allowed)
    : allowed_(std::move(allowed)), thread_([this] { watch(); }) {}

Onlooker::~Onlooker() {
  stopping_ = true;
  thread_.join();
  fmt::print("queries answered: {}\n", answered_);
}

void Onlooker::watch() {
  do {
    for (const char* address : ThreeNodes::kAddresses) {
      DnsClient client(address);
      client.send({.name = kService});
      const std::optional<DnsReply> reply = client.receive();
      ASSERT_TRUE(reply) << address << " lost a query";
      ASSERT_TRUE(allowed_.contains(reply->summary())) << address << " gave " << reply->summary();
      ++answered_;
    }
    std::this_thread::sleep_for(10ms);
  } while (!stopping_);
}

}  // namespace gslb::test
