#include "tests/latency_end_to_end/latency_node.h"

#include <thread>

#include "tests/end_to_end/openapi.h"
#include "tests/geo_fixtures/geo_fixtures.h"
#include "tests/support/dns_client.h"
#include "tests/support/paths.h"

namespace gslb::test::latency_end_to_end_tests {
namespace {

constexpr std::string_view kNodeConfig = R"(listen: {0}
workers: 1
admin:
  listen: {0}
  tokens: {{nodes: {{file: node.token, can: [read, samples]}}}}
geo: {{databases: geo.mmdb}}
zones: {{example.com: {{nameservers: ns.example.net{2}}}}}
regions:
  us-east-1: {{location: [38.9, -77.4]}}
  eu-west-1: {{location: [53.3, -6.3]}}
  ap-south-1: {{location: [19.1, 72.9]}}
services:
  app.example.com:
    policy: {1}
    endpoints:
      - {{region: us-east-1, addresses: 127.1.0.1}}
      - {{region: eu-west-1, addresses: 127.2.0.1}}
      - {{region: ap-south-1, addresses: 127.3.0.1}}
)";

}  // namespace

std::string batch_favouring_dublin(const std::string& client) {
  nlohmann::json batch;
  for (const auto& [region, ms] :
       {std::pair{"us-east-1", 160}, {"eu-west-1", 80}, {"ap-south-1", 200}}) {
    batch["samples"].push_back({{"client", client}, {"region", region}, {"ms", ms}});
  }
  return batch.dump();
}

LatencyNode::LatencyNode(int host) : address(fmt::format("127.0.0.{}", host)) {
  write_geo_database(folder.path("geo.mmdb"), {{"49.36.0.0/14", 28.6, 77.2, "IN"}});
  folder.write("node.token", "nodes-0123456789abcdef\n");
}

std::string LatencyNode::config(const std::string& keys) const {
  return fmt::format(kNodeConfig, address, policy, zone_keys) + keys;
}

Answered LatencyNode::reload(const std::string& keys) const {
  folder.write("gslbd.yaml", config(keys));
  return api("POST", "/v1/reload");
}

Answered LatencyNode::api(const std::string& method, const std::string& path,
                          const std::string& body) const {
  const HttpOutcome outcome = admin.call(method, path, body);
  if (outcome.status == 0) throw std::runtime_error(outcome.body);
  EXPECT_THAT(departures_from_openapi(method, path, outcome), ::testing::IsEmpty()) << path;
  return {outcome.status, nlohmann::json::parse(outcome.body)};
}

std::string LatencyNode::digest() const {
  const nlohmann::json map = latency()["map"];
  return map.is_null() ? "" : map["digest"];
}

double LatencyNode::samples(std::string_view result) const {
  return admin.metric(fmt::format(R"(gslbd_latency_samples_total{{result="{}"}})", result)).value();
}

Command LatencyNode::gslbctl(Command arguments) const {
  arguments.insert(arguments.begin(), {program_path("gslbctl"), "-c", folder.path("gslbd.yaml")});
  return arguments;
}

std::string LatencyNode::answer_for(const std::string& client) const {
  const std::string subnet = client.substr(0, client.rfind('.')) + ".0/24";
  return ask(address, {.name = kSteeredName, .subnet = subnet}).summary();
}

bool LatencyNode::comes_to_give(const std::string& client, const char* endpoint) const {
  return wait_until([&] { return answer_for(client) == endpoint; });
}

bool LatencyNode::feeds_until(const std::string& client,
                              const std::function<bool()>& condition) const {
  return wait_until([&] {
    send(batch_favouring_dublin(client));
    // Only one a second is kept.
    std::this_thread::sleep_for(350ms);
    return condition();
  });
}

}  // namespace gslb::test::latency_end_to_end_tests
