#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/admin_client.h"
#include "tests/support/dns_client.h"
#include "tests/support/gslbd.h"
#include "tests/support/private_network.h"

namespace gslb::test {

// One gslbd without probes, which answers with the region `east` unless that is drained.
class LoneServer : public PrivateNetworkTest {
 protected:
  static constexpr const char* kEast = "127.1.0.1";
  static constexpr const char* kWest = "127.2.0.1";
  static constexpr const char* kZone =
      "$TTL 60\n@ SOA ns admin 1 60 60 60 60\n@ NS ns.example.net.\n";

  LoneServer() { folder_.write("example.zone", kZone); }

  // `rest` is more top-level keys.
  static std::string config(std::string_view rest = "", std::string_view policy = "failover") {
    return fmt::format(R"(
listen: 127.0.0.53
workers: 1
admin: {{}}
zones: {{example.com: {{file: example.zone}}}}
regions: {{east: {{location: [0, 90], load: {{interval: 1m}}}}, west: {{location: [0, -90]}}}}
services:
  app.example.com:
    ttl: 1s
    policy: {}
    endpoints: [{{region: east, addresses: [{}]}}, {{region: west, addresses: [{}]}}]
{}
)",
                       policy, kEast, kWest, rest);
  }

  static std::string answer(const std::string& name = "app.example.com") {
    return ask("127.0.0.53", {.name = name, .subnet = "49.36.100.0/24"}).summary();
  }
  static bool comes_to_answer(const std::string& address) {
    return wait_until([&] { return answer() == address; });
  }

  [[nodiscard]] HttpOutcome reload() const { return admin_.call("POST", "/v1/reload"); }
  [[nodiscard]] HttpOutcome drain_east(nlohmann::json order = nlohmann::json::object()) const {
    order["region"] = "east";
    return admin_.call("POST", "/v1/drains", order.dump());
  }

  TempFolder folder_;
  AdminClient admin_{"http://127.0.0.1:8053", folder_.path("state")};
  std::optional<Gslbd> gslbd_;
};

}  // namespace gslb::test
