#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/end_to_end/three_regions.h"
#include "tests/support/admin_client.h"

namespace gslb::test {

inline constexpr const char* kAdminAddress = "127.0.0.1:8053";
inline constexpr const char* kDrainMumbai = R"({"region": "ap-south-1"})";

struct JsonOutcome {
  int status = 0;
  nlohmann::json body;
};

// The three regions, with the admin API on.
class Administered : public ThreeRegions {
 protected:
  [[nodiscard]] static std::string config_with_api(Variation variation = {});
  void start_with_api(const Variation& variation = {}) {
    gslbd_.emplace(folder_, config_with_api(variation));
  }

  // Fails the test if the reply departs from the API's description.
  JsonOutcome api(const std::string& method, const std::string& target,
                  const std::string& body = {}, const std::string& key = {}) const;
  JsonOutcome drain(const std::string& body, const std::string& key = {}) const {
    return api("POST", "/v1/drains", body, key);
  }
  JsonOutcome reload_with(const std::string& text) const;

  [[nodiscard]] nlohmann::json status() const { return api("GET", "/v1/status").body; }
  [[nodiscard]] nlohmann::json drains() const { return api("GET", "/v1/drains").body["drains"]; }
  [[nodiscard]] nlohmann::json mumbai_region() const { return status()["regions"][2]; }
  [[nodiscard]] nlohmann::json mumbai_endpoint() const {
    return status()["services"][0]["endpoints"][2];
  }
  // Newest first.
  [[nodiscard]] std::vector<nlohmann::json> history_of(std::string_view kind) const;

  AdminClient admin_{std::string("http://") + kAdminAddress, folder_.path("state")};
};

// One HTTP connection, for what curl will not do or does too slowly.
class RawHttp {
 public:
  explicit RawHttp(std::string_view bytes) { client_.send_bytes(bytes); }

  // All that arrives until the connection ends.
  std::string rest();

 private:
  DnsClient client_{kAdminAddress, Over::kTcp};
};

MATCHER_P(HasError, text, "") {
  *result_listener << arg.status << ' ' << arg.body.dump();
  return arg.body.value("error", "").find(text) != std::string::npos;
}

}  // namespace gslb::test
