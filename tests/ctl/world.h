#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <string>

#include "server/insight/server_state.h"
#include "server/steering/engine.h"
#include "tests/support/process.h"
#include "tests/support/temp_folder.h"

namespace gslb::test {

inline constexpr const char* kMumbai = "49.36.100.0/24";
inline constexpr const char* kBerlin = "80.128.0.0/24";

// The parts of the configuration that tests vary. Each is YAML.
struct Layout {
  std::string region = "load: {}";   // More keys of each of india, europe and america.
  std::string service = "ttl: 30s";  // More keys of app.example.com.
  std::string endpoints =
      "{region: america, addresses: [198.51.100.10, '2001:db8:1::10']},"
      "{region: europe, addresses: [192.0.2.10, '2001:db8:2::10']},"
      "{region: india, addresses: [203.0.113.10, '2001:db8:3::10']}";
  std::string more_services;
  std::string geo;  // More keys.
  std::string pools;
};

// Writes a configuration, its zone, and a geo database in which India, Germany and the United
// States have 1/4, 1/4 and 1/2 of the located IPv4 space. Returns the configuration's path.
std::string write_world(const TempFolder& folder, const Layout& layout = {},
                        const std::string& name = "gslbd.yaml");

// Beside app.example.com, s0.example.com and so on use the pool edge, which has these keys.
Layout with_shared_pool(int users, const std::string& keys);

Finished gslbctl(const Command& arguments);

// The real Engine on that configuration and a virtual clock. Probes pass until told otherwise.
class Scene {
 public:
  explicit Scene(const Layout& layout = {});

  void fail(const std::set<std::string>& addresses);
  void report(const std::map<std::string, double>& utilizations);
  // Ordered now, and starting `in` from now.
  [[nodiscard]] steering::Drain order(steering::Drain drain, Duration in = {}) const;
  void add(const steering::Drain& drain);
  void pass(Duration time);
  void follow(std::string_view latency_map);

  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] insight::ServerState state() const { return {catalog_, engine_->state(now_)}; }

 private:
  void send(steering::Event event);

  TempFolder folder_;
  Time now_ = Time(1000h);
  std::shared_ptr<const query::Catalog> catalog_;
  std::optional<steering::Engine> engine_;
  std::set<std::string> failing_;
};

}  // namespace gslb::test
