// Random trees of pools, held to the promises through random health, drains, load, latency maps and
// restarts.

#include <gtest/gtest.h>

#include <algorithm>

#include "base/random.h"
#include "base/text.h"
#include "server/steering/trace.h"
#include "tests/model/virtual_server.h"
#include "tests/support/must.h"
#include "tests/support/rounds.h"
#include "zones/dnssec/key_files.h"

namespace gslb::test::model_tests {
namespace {

constexpr std::array kTreeRegions{"india", "europe", "east", "west"};
constexpr std::array kTreeBlocks{kMumbai, kBerlin, kBoston};
constexpr size_t kTreePools = 4;
constexpr const char* kTreeName = "tree.example.com";

class RandomTree {
 public:
  explicit RandomTree(uint64_t seed) : random_(seed), is_fenced_(random_.chance(0.4)) {
    folder_.zones = "example.com: {nameservers: ns.example.net, dnssec: {keys: keys}}";
    const auto key = zones::SigningKey::generate(*zones::Name::parse("example.com"),
                                                 zones::KeyAlgorithm::kEd25519, 3600);
    must(zones::store_new_key(folder_.path("keys"), key, {.activate = wall_now()}));
    for (size_t id = 0; id <= kTreePools; ++id) pools_[id] = random_pool(id);
    write();
    server_.emplace(folder_);
    server_->follow(map_);
  }

  void step() {
    const size_t region = random_.below(kTreeRegions.size());
    switch (random_.below(9)) {
      case 0:
        change();
        break;
      case 1:
        server_->drain(
            {.region = kTreeRegions[region], .percent = random_.chance(0.5) ? 100.0 : 40.0});
        break;
      case 2:
        server_->lift_drains();
        break;
      case 3:
        overload(region);
        break;
      case 4:
        ASSERT_NO_FATAL_FAILURE(restart());
        break;
      case 5:
        map_ = random_map();
        server_->follow(map_);
        break;
      case 6:
        swamp(region);
        break;
      default:
        fail_some();
    }
    server_->pass(from_seconds(random_.between(3, 20)));
    SCOPED_TRACE(folder_.read("gslbd.yaml"));
    SCOPED_TRACE(map_);
    VirtualServer twin = server_->twin();
    twin.follow(map_);
    ASSERT_EQ(decisions_of(*server_), decisions_of(twin));
    for (const char* block : kTreeBlocks) {
      ASSERT_EQ(server_->reply(kTreeName, "A", block, 0), twin.reply(kTreeName, "A", block, 0));
      ASSERT_NO_FATAL_FAILURE(check_clients(block));
    }
  }

 private:
  // Those of a higher number lie within, and the service's own is 0.
  std::string random_pool(size_t id) {
    std::vector<std::string> endpoints;
    if (id == 0) endpoints.emplace_back("{region: europe, addresses: 127.1.1.0}");
    for (size_t count = 1 + random_.below(3); count > 0; --count) {
      const size_t region = random_.below(kTreeRegions.size());
      const std::string what =
          id < kTreePools && random_.chance(0.5)
              ? fmt::format("pool: p{}", id + 1 + random_.below(kTreePools - id))
              : fmt::format("addresses: 127.1.{}.{}", region, random_.below(3));
      endpoints.insert(
          endpoints.begin() + random_.below(endpoints.size() + 1),
          fmt::format("{{region: {}, name: e{}, {}, weight: {}{}}}", kTreeRegions[region], count,
                      what, std::array{0, 1, 1, 3}[random_.below(4)],
                      random_.chance(0.15) ? ", max_share: 30%" : ""));
    }
    return fmt::format("policy: {}, probe: {{type: tcp, max_cooldown: 1s}}, {}{}endpoints: [{}]",
                       std::array{"nearest", "failover", "weighted", "latency"}[random_.below(4)],
                       std::array{"", "", "answers: 2, ", "answers: all, "}[random_.below(4)],
                       id > 0 && random_.chance(0.3) ? "min_healthy: 60%, " : "",
                       join(endpoints, ", "));
  }

  std::string random_map() {
    std::string text = "version 1\n";
    for (const char* clients : {"IN", "DE nearest=europe", "US", "49.32.0.0/24", "80.128.0.0/22",
                                "80.128.0.0/24", "18.0.0.0/16"}) {
      if (random_.chance(0.5)) continue;
      const size_t first = random_.below(kTreeRegions.size());
      const size_t second = (first + 1 + random_.below(3)) % kTreeRegions.size();
      text += fmt::format("{} {} {}\n", clients, kTreeRegions[first], kTreeRegions[second]);
    }
    return text;
  }

  void write() {
    std::string text = fmt::format("services: {{{}: {{{}}}}}\npools:\n", kTreeName, pools_[0]);
    for (size_t id = 1; id <= kTreePools; ++id)
      text += fmt::format("  p{}: {{{}}}\n", id, pools_[id]);
    // Without that section, a reload would drop the map.
    folder_.configure(four_regions() + "latency: {build: true}\n" + text,
                      is_fenced_ ? "countries: {DE: {regions: [europe, west], strict: true}}" : "");
  }

  void change() {
    const size_t id = random_.below(pools_.size());
    pools_[id] = random_pool(id);
    write();
    ASSERT_EQ(server_->reload(), "");
  }

  void restart() {
    const std::vector<std::string> before = decisions_of(*server_);
    server_->restart();
    server_->follow(map_);
    ASSERT_EQ(decisions_of(*server_), before) << folder_.read("gslbd.yaml") << map_;
  }

  void overload(size_t hot) {
    for (int times = 0; times < 3; ++times) {
      server_->pass(2s);
      for (size_t region = 0; region < kTreeRegions.size(); ++region) {
        const probes::LoadReport report{region == hot ? 1.6 : 0.4, "cpu", server_->now()};
        server_->send(steering::FeedRead{kTreeRegions[region], report});
      }
    }
  }

  // The region falls while it is overloaded, and most often by timeouts.
  void swamp(size_t region) {
    overload(region);
    for (size_t number = 0; number < 3; ++number) {
      const std::string host = fmt::format("127.1.{}.{}", region, number);
      server_->failing.insert(host);
      server_->hanging.erase(host);
      if (random_.chance(0.9)) server_->hanging.insert(host);
    }
    overload(region);
  }

  void fail_some() {
    std::set<std::string> failing;
    const double chance = random_.between(0, 0.8);
    for (size_t host = 0; host < 12; ++host) {
      if (random_.chance(chance)) failing.insert(fmt::format("127.1.{}.{}", host / 3, host % 3));
    }
    server_->set_failing(failing);
  }

  static std::vector<std::string> decisions_of(const VirtualServer& server) {
    std::vector<std::string> decisions;
    for (const char* block : kTreeBlocks) {
      for (int index = 0; index < 8; ++index) {
        const steering::Decision decision = server.decide(kTreeName, block, index);
        decisions.push_back(fmt::format("{}+{}: endpoint {} /{} for {} s", block, index,
                                        decision.endpoint, decision.scope, decision.ttl));
      }
    }
    return decisions;
  }

  [[nodiscard]] bool may_serve(const model::Endpoint& leaf, bool is_confined) const {
    const std::string& region = server_->catalog().model->regions[leaf.region].name;
    const auto empties = [&](const steering::Drain& drain) {
      return drain.region == region && drain.percent == 100;
    };
    return std::ranges::none_of(server_->engine().drains(), empties) &&
           (!is_confined || region == "europe" || region == "west");
  }

  // Worked out from the declarations alone. Returns whether the pool is up, and adds the addresses
  // that it can then give the client.
  bool add_good(const model::Pool& pool, bool is_confined, std::set<IpAddress>& good) const {
    std::set<IpAddress> own;
    size_t up = 0;
    for (size_t position = 0; position < pool.as_declared().size(); ++position) {
      const model::Endpoint& endpoint = pool.as_declared()[position];
      if (const model::Pool* inner = pool.nested_at(position)) {
        up += add_good(*inner, is_confined, own) ? 1 : 0;
      } else if (!server_->failing.contains(endpoint.addresses[0].to_string())) {
        ++up;
        if (may_serve(endpoint, is_confined)) own.insert(endpoint.addresses[0]);
      }
    }
    const bool is_up = up >= pool.min_healthy.of(pool.as_declared().size());
    if (is_up) good.merge(own);
    return is_up;
  }

  // In a cascade, the clients for whom none has room may be sent to what only times out.
  [[nodiscard]] bool is_sacrificed(const IpAddress& address) const {
    const std::vector<steering::RegionLoad>& loads = server_->engine().loads().all();
    return std::ranges::count(loads, true, &steering::RegionLoad::shaken) >= 2 &&
           loads[address.bytes()[2]].swamping && server_->hanging.contains(address.to_string());
  }

  void check_clients(const char* block) const {
    const query::Catalog& catalog = server_->catalog();
    const steering::Table& table = *server_->engine().table();
    const model::Service& service = *catalog.model->find_service(kTreeName);
    const bool is_confined = is_fenced_ && block == kBerlin;
    std::set<IpAddress> good;
    add_good(*service.pool, is_confined, good);

    std::vector<std::pair<uint64_t, int>> given;  // Each subnet's fingerprint and scope.
    for (uint64_t index = 0; index < 16; ++index) {
      const uint64_t bits = must(IpAddress::parse(block)).high() + (index << 40);
      const steering::Client client{.subnet =
                                        Prefix{IpAddress::from_bits(Family::kIpv4, bits), 24}};
      steering::MergedAddresses merged;
      const steering::Decision decision =
          table.decide(*catalog.atlas, service.id, Family::kIpv4, client, &merged);
      ASSERT_FALSE(decision.addresses.empty());
      for (const IpAddress& address : decision.addresses) {
        ASSERT_TRUE(good.empty() || good.contains(address) || is_sacrificed(address))
            << address.to_string();
        ASSERT_TRUE(!is_confined || address.bytes()[2] % 2 == 1) << address.to_string();
      }
      const steering::Trace trace =
          table.explain(*catalog.atlas, service.id, Family::kIpv4, client);
      ASSERT_EQ(trace.decision.answer, decision.answer);
      ASSERT_EQ(trace.decision.ttl, decision.ttl);
      ASSERT_EQ(trace.decision.scope, decision.scope);
      ASSERT_EQ(trace.steps.size(), service.pool->endpoints.size());
      ASSERT_EQ(trace.levels.back().chosen, trace.given.front());
      given.emplace_back(decision.fingerprint, decision.scope);
    }
    for (size_t one = 0; one < given.size(); ++one) {
      const auto [fingerprint, scope] = given[one];
      for (size_t other = 0; other < given.size(); ++other) {
        const bool is_in_scope = (one ^ other) >> (24 - scope) == 0;
        ASSERT_TRUE(!is_in_scope || given[other].first == fingerprint) << one << " " << other;
      }
    }
  }

  Random random_;
  bool is_fenced_;
  std::string map_ = random_map();
  ConfigFolder folder_;
  std::array<std::string, kTreePools + 1> pools_;
  std::optional<VirtualServer> server_;
};

class AnyTree : public ::testing::TestWithParam<uint64_t> {};

TEST_P(AnyTree, GivesAHealthyEndpointWithinTheRulesUnderASoundScope) {
  RandomTree tree(GetParam());
  for (int step = 0; step < 20; ++step) ASSERT_NO_FATAL_FAILURE(tree.step()) << "step " << step;
}

INSTANTIATE_TEST_SUITE_P(Seeds, AnyTree, ::testing::Range<uint64_t>(0, seed_count(15)));

}  // namespace
}  // namespace gslb::test::model_tests
