#pragma once

#include <list>
#include <string>
#include <vector>

#include "tests/support/peers.h"
#include "tools/bench/large_site.h"
#include "tools/bench/soak/changer.h"

namespace gslb::bench {

// Two nodes of a fleet that serve a signed zone, with the etcd, the regions and the provider of an
// alias that they depend on.
class SoakSite {
 public:
  // The others have load feeds, whose slow start would make the right answer a matter of chance.
  static constexpr int kTroubledRegions = 4;
  static constexpr uint32_t kFirstTtl = 30;

  explicit SoakSite(const Bench& bench);

  [[nodiscard]] const Scenario& scenario() const { return scenario_; }
  [[nodiscard]] std::vector<std::string> addresses() const;
  // Is never replaced, so that what it leaks adds up.
  [[nodiscard]] const Server& lasting_node() const { return nodes_.front(); }
  [[nodiscard]] Server& upgraded_node() { return nodes_.back(); }

  // Nothing stands for a region that refuses connections.
  void set_health(int region, std::optional<MockHealth> health);
  // Both reload every node.
  void reload_with_ttl(uint32_t ttl) const;
  void reload_broken_file() const;
  // Calls the API of one node after the other by `turn`, and throws unless it gets `status`.
  void call(int turn, const std::string& method, const std::string& path, const std::string& body,
            int status) const;

  // A service of the API, a record by dynamic update, an alias and the latency map.
  [[nodiscard]] std::vector<Changeable> changeables();

 private:
  [[nodiscard]] const Server& node(int turn) const;
  [[nodiscard]] std::string configuration(const SocketAddress& address, uint32_t ttl) const;
  [[nodiscard]] std::string probed_service(const std::string& name, int number, uint32_t ttl,
                                           const std::string& host) const;
  test::Command set_up_node(const SocketAddress& address, const test::TempFolder& folder) const;

  void write_service(int edition) const;
  void update_record(int edition) const;
  void write_latency_map(int edition) const;

  const Scenario scenario_;
  test::TempFolder shared_files_;
  LoneEtcd etcd_;
  test::Nsd provider_;
  std::vector<std::unique_ptr<MockRegion>> regions_;
  std::list<Server> nodes_;
};

}  // namespace gslb::bench
