#include <gmock/gmock.h>

#include "base/random.h"
#include "base/text.h"
#include "server/primary/editions.h"
#include "server/primary/messages.h"
#include "server/primary/notify_queue.h"
#include "server/primary/stand_in.h"
#include "server/sources/config/configuration.h"
#include "tests/support/dns_message.h"
#include "tests/support/must.h"
#include "tests/support/temp_folder.h"

namespace gslb::test::primary_tests {
namespace {

constexpr std::string_view kRegionsAndPool = R"(
regions: {a: {location: [0, 0]}, b: {location: [0, 0]}, office: {only_by_rule: true}}
geo: {networks: {10.0.0.0/8: office}}
pools:
  inner:
    policy: weighted
    endpoints: [{region: a, addresses: 127.0.1.1, weight: 5}, {region: b, addresses: 127.0.1.2}]
)";

class Primary : public ::testing::Test {
 protected:
  void load(std::string_view services, uint32_t serial = 1, std::string_view records = "") {
    folder_.write(
        "zone", fmt::format("$TTL 60\n@ SOA ns admin {} 60 60 60 60\n@ NS ns.b.test.\n{}\n", serial,
                            records));
    const std::string path = folder_.write(
        "gslbd.yaml", fmt::format("zones: {{a.test: {{file: zone}}}}{}services: {{{}}}\n",
                                  kRegionsAndPool, services));
    Diagnostics diagnostics;
    auto next = config::load_configuration(path, diagnostics, loaded_ ? &*loaded_ : nullptr);
    if (!next) throw std::runtime_error(diagnostics.to_string());
    loaded_ = std::move(next);
  }

  uint32_t publish(const std::shared_ptr<const query::Catalog>& catalog) {
    published_ = published_.next(catalog, {"a.test"});
    return primary::serial_of(*primary::find_zone(*published_.served, "a.test"));
  }

  static std::string service_at(int host) {
    return fmt::format(
        "app.a.test: {{policy: failover, endpoints: {{region: a, addresses: 127.0.0.{}}}}}", host);
  }

  TempFolder folder_;
  std::optional<config::Configuration> loaded_;
  primary::Publication published_;
};

TEST_F(Primary, StandsInWithTheEndpointsThatTakeOrdinaryTraffic) {
  const std::string one = "{region: a, addresses: 127.0.0.1";
  const std::string two = "{region: b, addresses: 127.0.0.2";
  const std::tuple<std::string, std::string, std::string> cases[] = {
      {"nearest", one + "}, " + two + "}", "127.0.0.1 127.0.0.2"},
      {"nearest", "{region: office, addresses: 10.0.0.1}, " + two + "}", "127.0.0.2"},
      {"nearest", one + ", weight: 0}, " + two + "}", "127.0.0.2"},
      {"nearest", one + ", max_share: 10%}, " + two + "}", "127.0.0.2"},
      {"weighted", one + ", max_share: 10%}, " + two + ", weight: 0}", "127.0.0.1"},
      {"weighted", one + ", weight: 9, max_share: 95%}, " + two + "}", "127.0.0.1"},
      {"weighted", one + ", max_share: 10%}, " + two + "}", "127.0.0.2"},
      {"failover", one + ", max_share: 90%}, " + two + "}", "127.0.0.1"},
      {"failover", two + "}, " + one + "}", "127.0.0.2"},
      {"failover", "{region: a, addresses: '::1'}, " + two + "}", "127.0.0.2"},
      {"weighted", one + "}, " + two + ", weight: 9}", "127.0.0.2"},
      {"weighted", one + "}, " + two + "}", "127.0.0.1 127.0.0.2"},
      {"nearest", "{region: a, pool: inner}, " + two + "}", "127.0.0.2 127.0.1.1"},
  };
  for (const auto& [policy, endpoints, expected] : cases) {
    load(fmt::format("app.a.test: {{policy: {}, endpoints: [{}]}}", policy, endpoints));
    const model::Model& model = *loaded_->catalog->model;
    std::vector<std::string> addresses;
    for (const IpAddress& address : primary::stand_in_addresses(
             model, *model.find_service("app.a.test")->pool, Family::kIpv4)) {
      addresses.push_back(address.to_string());
    }
    EXPECT_EQ(join(addresses, " "), expected) << policy << ' ' << endpoints;
  }
}

TEST_F(Primary, KeepsAWildcardOverANameThatHasOnlyAChallenge) {
  load("'*.a.test': {endpoints: {region: a, cname: lb.b.test}, policy: failover}", 1,
       "_acme-challenge.app TXT token\nhost.other TXT x");
  const query::Catalog& catalog = *loaded_->catalog;
  const primary::TransferRequest request(
      zones::to_bytes(encode_query({.name = "a.test", .type = "AXFR"})));
  const auto instalments = must(primary::write_zone(*catalog.zones.all().front(), *catalog.model));
  std::vector<std::string> aliases;
  for (const ReplyRecord& record :
       decode_reply(zones::to_chars(request.reply(instalments.at(0)))).answer) {
    if (record.type == "CNAME" && record.data == "lb.b.test.") aliases.push_back(record.name);
  }
  EXPECT_THAT(aliases,
              ::testing::UnorderedElementsAre("*.a.test.", "app.a.test.", "*.app.a.test."));
}

TEST_F(Primary, RaisesTheSerialJustWhenTheTransferChanges) {
  struct Step {
    int host;
    uint32_t own_serial;
    std::string records;
    uint32_t served;
  };
  const Step steps[] = {
      {1, UINT32_MAX, "", UINT32_MAX}, {1, UINT32_MAX, "", UINT32_MAX}, {2, UINT32_MAX, "", 0},
      {2, UINT32_MAX, "www TXT x", 1}, {2, 1, "www TXT y", 2},          {2, 50, "www TXT y", 50},
      {2, 7, "www TXT y", 50},         {2, 7, "www 9 TXT y", 51},
  };
  for (const Step& step : steps) {
    load(service_at(step.host), step.own_serial, step.records);
    EXPECT_EQ(publish(loaded_->catalog), step.served);
    published_ = {must(primary::read_editions(primary::write_editions(published_.editions)))};
  }
  EXPECT_FALSE(primary::read_editions("editions 2"));
  EXPECT_FALSE(primary::read_editions("editions 1\n5 x"));
}

TEST_F(Primary, KeepsTheDigestThatAFreshStartWouldMake) {
  load(service_at(1));
  std::shared_ptr<const query::Catalog> catalog = loaded_->catalog;
  publish(catalog);
  Random random(7);
  for (int step = 0; step < 60; ++step) {
    const std::string name = fmt::format("s{}.deep.a.test", random.next() % 3);
    model::ChangeSet changes{.source = "test"};
    if (catalog->model->find_service(name) != nullptr && random.next() % 3 == 0) {
      changes.removed_services = {name};
    } else {
      const IpAddress address =
          must(IpAddress::parse(random.next() % 2 == 0 ? "127.0.0.1" : "::1"));
      const std::chrono::seconds ttl(30 + random.next() % 2);
      model::Pool pool{.policy = model::Policy::kFailover};
      pool.endpoints.push_back({.name = "a", .addresses = {address}});
      changes.services.push_back({.name = name, .ttl = ttl, .pool = std::move(pool)});
    }
    Diagnostics diagnostics;
    catalog = query::apply_changes(*catalog, std::move(changes), diagnostics);
    ASSERT_NE(catalog, nullptr) << diagnostics.to_string();

    const primary::Edition before = published_.editions.at("a.test");
    const uint32_t serial = publish(catalog);
    const uint64_t fresh =
        primary::Publication().next(catalog, {"a.test"}).editions.at("a.test").digest;
    ASSERT_EQ(published_.editions.at("a.test").digest, fresh) << step;
    ASSERT_EQ(serial, before.serial + (fresh == before.digest ? 0 : 1)) << step;
  }
}

TEST(NotifyQueue, BacksOffUntilAcknowledgedAndSendsInBursts) {
  primary::NotifyQueue queue;
  const Time start = Time() + 1h;
  queue.add("a.test", start);
  for (const int second : {0, 1, 3, 7, 15, 31, 63, 123, 183}) {
    ASSERT_EQ(queue.next_deadline(), start + second * 1s);
    EXPECT_THAT(queue.take_due(queue.next_deadline()), ::testing::ElementsAre("a.test"));
    EXPECT_EQ(queue.find("a.test")->error.empty(), second == 0);
  }
  queue.remove("a.test");
  EXPECT_EQ(queue.next_deadline(), kNever);

  for (int zone = 0; zone < 30; ++zone) queue.add(std::to_string(zone), start + 1h);
  EXPECT_EQ(queue.take_due(start + 1h).size(), 20U);
  EXPECT_EQ(queue.take_due(start + 1h).size(), 0U);
  EXPECT_EQ(queue.take_due(queue.next_deadline()).size(), 10U);
}

TEST(PrimarySettings, SayWhatIsWrong) {
  const std::string zone = "zones: {a.test: {nameservers: ns.b.test";
  const std::pair<std::string, std::string> cases[] = {
      {zone + ", transfers: {notify: 127.0.0.1}}}", "needs `key`, `from` or both"},
      {zone + ", transfers: {key: lost}}}", "tsig_keys"},
      {zone + ", transfers: {from: '::1', notify: 0.0.0.0}}}", "the address of one secondary"},
      {zone + ", transfers: {from: '::1'}, dnssec: {keys: k}}}", "cannot be transferred"},
      {zone + "}}\nproxy_protocol: {listen: '127.0.0.1:5353'}", "from"},
      {zone + "}}\nproxy_protocol: {listen: 127.0.0.1, from: '::1'}", "taken by `listen`"},
      {zone + "}}\nlisten: '0.0.0.0:54'\nproxy_protocol: {listen: '127.0.0.1:54', from: '::1'}",
       "taken by `listen`"},
  };
  for (const auto& [text, expected] : cases) {
    Diagnostics diagnostics;
    EXPECT_FALSE(config::parse_settings(text, "c", diagnostics)) << text;
    EXPECT_THAT(diagnostics.to_string(), ::testing::HasSubstr(expected));
  }
}

}  // namespace
}  // namespace gslb::test::primary_tests
