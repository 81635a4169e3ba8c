#include "server/fleet/fingerprint.h"

#include <gmock/gmock.h>

#include "tests/model/virtual_server.h"

namespace gslb::test::model_tests {
namespace {

constexpr std::string_view kEverySetting = R"(
pools:
  inner:
    policy: weighted
    split: subnet
    min_healthy: 2
    answers: 1
    geo: {countries: {IN: india}}
    probe: [{type: tcp}, {type: push, name: orders, expires: 1m}]
    endpoints:
      - {region: india, addresses: [127.0.0.1, 127.0.0.2], min_healthy: 1}
      - {region: europe, addresses: 127.0.0.3, max_share: 10%, probe: [{type: icmp}]}
services:
  app.example.com:
    endpoints: [{region: east, pool: inner, weight: 3}, {region: west, addresses: 127.0.0.4}]
  db.example.com:
    policy: failover
    exclusive: true
    failback: manual
    probe: {type: tcp}
    endpoints: [{region: east, addresses: 127.0.0.5}, {region: west, addresses: 127.0.0.6}]
)";

TEST(FleetFingerprint, ChangesWithEverySettingThatSteers) {
  const ConfigFolder folder;
  const auto fingerprint_with = [&](std::string_view was, std::string_view is) {
    std::string text(kEverySetting);
    folder.configure(four_regions("") + text.replace(text.find(was), was.size(), is));
    return fleet::fingerprint_of(VirtualServer(folder).catalog());
  };
  const struct {
    std::string_view was, is, part;
  } cases[] = {
      {"policy: weighted", "policy: nearest", "services"},
      {"split: subnet", "split: query", "services"},
      {"min_healthy: 2", "min_healthy: 50%", "services"},
      {"answers: 1", "answers: all", "services"},
      {"min_healthy: 1", "min_healthy: 2", "services"},
      {"max_share: 10%", "max_share: 20%", "services"},
      {"weight: 3", "weight: 4", "services"},
      {"east, pool", "india, pool", "services"},
      {"exclusive: true", "exclusive: false", "services"},
      {"failback: manual", "failback: 5m", "services"},
      {"IN: india", "IN: europe", "geo_rules"},
      {"name: orders", "name: billing", "probes"},
      {"expires: 1m", "expires: 2m", "probes"},
      {"type: icmp", "type: tcp", "probes"},
  };
  const fleet::Fingerprint usual = fingerprint_with("", "");
  for (const auto& [was, is, part] : cases) {
    EXPECT_THAT(fleet::differences(usual, fingerprint_with(was, is)), ::testing::ElementsAre(part))
        << is;
  }
}

TEST(FleetFingerprint, CoversAPoolThatNoServiceOfTheFilesUses) {
  const ConfigFolder folder;
  const auto fingerprint_with = [&](const char* address) {
    folder.configure(
        four_regions("") +
        fmt::format("pools: {{spare: {{endpoints: {{region: east, addresses: {}}}}}}}", address));
    return fleet::fingerprint_of(VirtualServer(folder).catalog());
  };
  EXPECT_THAT(fleet::differences(fingerprint_with("127.0.0.1"), fingerprint_with("127.0.0.2")),
              ::testing::ElementsAre("services"));
}

TEST(FleetFingerprint, LeavesOutTheBundledDatabaseWhereOnlyAnotherSourceNeedsIt) {
  const ConfigFolder folder;
  const auto databases_with = [&](const char* policy, const fleet::WrittenParts& left_out) {
    Diagnostics diagnostics;
    const auto loaded = config::load_configuration(folder.write("bare.yaml", fmt::format(R"(
zones: {{example.com: {{nameservers: ns.example.net}}}}
regions: {{east: {{location: [0, 0]}}, west: {{location: [0, 90]}}}}
services:
  app.example.com:
    policy: {}
    endpoints: [{{region: east, addresses: 127.0.0.1}}, {{region: west, addresses: 127.0.0.2}}]
)",
                                                                                         policy)),
                                                   diagnostics);
    return fleet::fingerprint_of(*loaded.value().catalog, left_out).at("geo_databases");
  };
  EXPECT_NE(databases_with("nearest", {}), databases_with("failover", {}));
  EXPECT_EQ(databases_with("nearest", {config::kFileSource}), databases_with("failover", {}));
}

}  // namespace
}  // namespace gslb::test::model_tests
