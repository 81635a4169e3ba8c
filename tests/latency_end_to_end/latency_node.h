#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <optional>

#include "tests/support/admin_client.h"
#include "tests/support/gslbd.h"

namespace gslb::test::latency_end_to_end_tests {

// The regions' endpoints.
inline constexpr const char* kVirginia = "127.1.0.1";
inline constexpr const char* kDublin = "127.2.0.1";
inline constexpr const char* kMumbai = "127.3.0.1";

// Mumbai is the nearest region to all of their /14.
inline constexpr const char* kVisitor = "49.36.100.77";
inline constexpr const char* kOtherVisitor = "49.37.200.88";

inline constexpr const char* kSteeredName = "app.example.com";
inline constexpr const char* kBuildEverySecond = "latency: {build: true, interval: 1s}\n";

struct Answered {
  int status = 0;
  nlohmann::json body;
};

// One view of each region, of which Dublin is by far the quickest.
std::string batch_favouring_dublin(const std::string& client);

// A nameserver with three regions. It and its admin API are at 127.0.0.`host`.
class LatencyNode {
 public:
  explicit LatencyNode(int host = 1);

  // `keys` are more top-level ones. The token in node.token can read and send samples.
  [[nodiscard]] std::string config(const std::string& keys) const;
  void start(const std::string& keys) { gslbd.emplace(folder, config(keys)); }
  Answered reload(const std::string& keys) const;

  // Fails the test if the reply departs from the API's description.
  Answered api(const std::string& method, const std::string& path,
               const std::string& body = {}) const;
  Answered send(const std::string& batch) const {
    return api("POST", "/v1/latency/samples", batch);
  }
  [[nodiscard]] nlohmann::json latency() const { return api("GET", "/v1/status").body["latency"]; }
  // Empty while it has no map.
  [[nodiscard]] std::string digest() const;
  [[nodiscard]] double samples(std::string_view result) const;
  [[nodiscard]] Command gslbctl(Command arguments) const;

  [[nodiscard]] std::string answer_for(const std::string& client) const;
  [[nodiscard]] bool comes_to_give(const std::string& client, const char* endpoint) const;
  // Sends batch_favouring_dublin() until `condition` holds.
  [[nodiscard]] bool feeds_until(const std::string& client,
                                 const std::function<bool()>& condition) const;

  const std::string address;
  std::string policy = "latency";
  std::string zone_keys;
  TempFolder folder;
  AdminClient admin{"http://" + address + ":8053", folder.path("state")};
  std::optional<Gslbd> gslbd;
};

}  // namespace gslb::test::latency_end_to_end_tests
