#pragma once

#include <gtest/gtest.h>

#include <set>

#include "server/sources/config/configuration.h"
#include "server/sources/kubernetes/discovery.h"
#include "server/steering/engine.h"
#include "tests/kubernetes/manifests.h"
#include "tests/support/temp_folder.h"

namespace gslb::test::kubernetes_tests {

using kubernetes::Kind;

// A nameserver of example.com without its I/O: the real reader, Discovery, stored form and Engine,
// on a virtual clock. Its members are the parts of the configuration, for the next load.
class VirtualSite : public ::testing::Test {
 protected:
  // Each returns the errors. A restart keeps only what is stored.
  std::string reload();
  std::string restart();
  void load() { ASSERT_EQ(reload(), ""); }

  void list(const std::string& cluster, Kind kind, const std::vector<Json>& items);
  // Every kind of the cluster is listed in turn.
  void list_all(const std::string& cluster, const std::vector<Json>& items);
  void put(const std::string& cluster, const Json& object, const char* type = "MODIFIED");
  void remove(const std::string& cluster, const Json& object) { put(cluster, object, "DELETED"); }
  void disconnect(const std::string& cluster);
  void pass(Duration time);
  void settle();

  // As in "east=127.1.0.1 west=lb.example.net*0", with any weight but 1; empty if it is not
  // steered.
  [[nodiscard]] std::string endpoints(const std::string& label) const;
  // All the services, by name.
  [[nodiscard]] std::map<std::string, std::string> everything() const;
  [[nodiscard]] const model::Service& served(const std::string& label) const;
  // A line for each.
  [[nodiscard]] std::string problems() const;
  [[nodiscard]] size_t retained() const { return discovery_.view().front().retained_count; }

  std::string zones_ = "example.com: {file: zone}";
  std::string records_;
  std::string regions_ = "e: {location: [0, 90]}, w: {location: [0, -90]}";
  std::string clusters_ =
      "east: {region: e, names: '*.example.com'}, west: {region: w, names: '*.example.com'}";
  std::string templates_ = "default: {policy: weighted, probe: {type: tcp}}";
  std::string rest_;
  std::set<std::string> failing_;

  Time now_ = wall_now() + 1h;  // So that the files have long been as they are.
  TempFolder folder_;
  std::optional<config::Configuration> configuration_;
  kubernetes::Discovery discovery_;

 private:
  void take(const kubernetes::Update& update);
  void send(steering::Event event);

  std::optional<steering::Engine> engine_;
  std::optional<std::string> written_zone_;
};

}  // namespace gslb::test::kubernetes_tests
