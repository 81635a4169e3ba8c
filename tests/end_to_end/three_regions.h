#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "tests/support/dns_client.h"
#include "tests/support/gslbd.h"
#include "tests/support/private_network.h"
#include "tools/mock_region/mock_region.h"

namespace gslb::test {

inline constexpr const char* kNameserver = "127.0.0.53";
inline constexpr const char* kApp = "app.gslb.example.com";

// Each region's address, where its mock listens on port 8080.
inline constexpr const char* kUsEast = "127.1.0.1";
inline constexpr const char* kEuWest = "127.2.0.1";
inline constexpr const char* kApSouth = "127.3.0.1";

inline constexpr const char* kBoston = "18.9.22.0/24";
inline constexpr const char* kBerlin = "80.128.0.0/24";
inline constexpr const char* kMumbai = "49.36.100.0/24";

// The /24s of the /13 that the geo database puts in Mumbai, from 0 to 2047.
std::string mumbai_subnet(int index);

// The parts of a configuration that tests vary. Each is YAML.
struct Variation {
  std::string service = "ttl: 30s";  // More keys of the service, on one line.
  std::string probe = "interval: 200ms, timeout: 5s, cooldown: 200ms, max_cooldown: 400ms";
  std::string load;  // More keys of each region's feed; empty for no feeds.
  std::string rest;  // More top-level keys.
};

// gslbd steering kApp among three mock regions, in a private network.
class ThreeRegions : public PrivateNetworkTest {
 protected:
  void SetUp() override;

  [[nodiscard]] static std::string config(const Variation& variation);
  void start(const Variation& variation = {}) { gslbd_.emplace(folder_, config(variation)); }

  MockRegion& region(const std::string& address) { return *regions_.at(address); }
  void open_region(const std::string& address);
  void close_region(const std::string& address) { regions_.erase(address); }

  [[nodiscard]] static std::string answer_for(const std::string& subnet);
  [[nodiscard]] static bool comes_to_get(const std::string& subnet, const std::string& address);
  // The share of the first `subnets` of Mumbai that `server` sends to ap-south-1.
  [[nodiscard]] static double share_at_home(const std::string& server, int subnets);

  TempFolder folder_;
  std::map<std::string, std::unique_ptr<MockRegion>> regions_;
  std::optional<Gslbd> gslbd_;
};

}  // namespace gslb::test
