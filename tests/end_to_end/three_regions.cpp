#include "tests/end_to_end/three_regions.h"

#include "tests/geo_fixtures/geo_fixtures.h"
#include "tests/support/must.h"

namespace gslb::test {

std::string mumbai_subnet(int index) {
  return fmt::format("49.{}.{}.0/24", 32 + index / 256, index % 256);
}

void ThreeRegions::SetUp() {
  PrivateNetworkTest::SetUp();
  if (IsSkipped() || HasFatalFailure()) return;
  write_geo_database(folder_.path("world.mmdb"), {{"18.0.0.0/11", 42.4, -71.1, "US"},
                                                  {"49.32.0.0/13", 19.1, 72.9, "IN"},
                                                  {"80.128.0.0/11", 52.5, 13.4, "DE"},
                                                  {"2405:200::/29", 19.1, 72.9, "IN"}});
  for (const char* address : {kUsEast, kEuWest, kApSouth}) open_region(address);
}

void ThreeRegions::open_region(const std::string& address) {
  regions_[address] = must(MockRegion::start(must(SocketAddress::parse(address, 8080))));
  region(address).set_utilization(0.3);
}

std::string ThreeRegions::config(const Variation& variation) {
  const auto feed = [&](const char* address) {
    if (variation.load.empty()) return std::string();
    return fmt::format(", load: {{url: 'http://{}:8080/load', {}}}", address, variation.load);
  };
  return fmt::format(R"(
listen: ["{0}:53", "[::1]:53"]
workers: 2
geo: {{databases: [world.mmdb]}}
zones:
  gslb.example.com:
    nameservers: [{{name: ns1.gslb.example.com, addresses: [{0}]}}]
regions:
  us-east-1: {{location: [38.9, -77.4]{1}}}
  eu-west-1: {{location: [53.3, -6.3]{2}}}
  ap-south-1: {{location: [19.1, 72.9]{3}}}
services:
  app.gslb.example.com: {{
    {4},
    probe: {{type: http, port: 8080, path: /healthz, {5}}},
    endpoints: [
      {{region: us-east-1, addresses: [{6}]}},
      {{region: eu-west-1, addresses: [{7}]}},
      {{region: ap-south-1, addresses: [{8}]}}]}}
{9}
)",
                     kNameserver, feed(kUsEast), feed(kEuWest), feed(kApSouth), variation.service,
                     variation.probe, kUsEast, kEuWest, kApSouth, variation.rest);
}

std::string ThreeRegions::answer_for(const std::string& subnet) {
  return ask(kNameserver, {.name = kApp, .subnet = subnet}).summary();
}

bool ThreeRegions::comes_to_get(const std::string& subnet, const std::string& address) {
  return wait_until([&] { return answer_for(subnet) == address; });
}

double ThreeRegions::share_at_home(const std::string& server, int subnets) {
  DnsClient client(server);
  double at_home = 0;
  for (int index = 0; index < subnets; ++index) {
    const Question question{.name = kApp, .subnet = mumbai_subnet(index), .recurse = true};
    if (client.ask(question).summary() == kApSouth) ++at_home;
  }
  return at_home / subnets;
}

}  // namespace gslb::test
