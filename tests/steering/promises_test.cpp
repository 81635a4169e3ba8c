// What docs/steering.md promises, held over random configurations and states.

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "base/random.h"
#include "tests/steering/rig.h"

namespace gslb::test::steering_tests {
namespace {

constexpr std::array kBlocks{kMumbai, kBerlin, kParis, kAnkara, kBoston, kMumbai6, "10.0.0.0/14"};

IpAddress address_within(const Prefix& block, Random& random) {
  const uint64_t host_bits = block.length == 0 ? random.next() : random.next() >> block.length;
  return IpAddress::from_bits(block.address.family(), block.address.high() | host_bits);
}

steering::Client client_at(const IpAddress& resolver, const IpAddress& address) {
  return {resolver, Prefix{address, static_cast<uint8_t>(address_bits(address.family()))}};
}

// The state of one random world, and the endpoints that precedence allows, worked out afresh.
class RandomWorld {
 public:
  explicit RandomWorld(uint64_t seed) : random_(seed), plan_(random_plan()), rig_(plan_, {}, seed) {
    rig_.follow(random_map());
    disturb();
  }

  void check_some_clients() {
    for (int i = 0; i < 40; ++i) {
      const Family family = kFamilies[random_.below(2)];
      const IpAddress resolver = address_within(any_block(), random_);
      const IpAddress address = address_within(any_block(), random_);
      const steering::Decision decision = rig_.decide(client_at(resolver, address), family);
      const bool by_resolver = net("10.0.0.0/8").contains(address) &&
                               !(service().pool->geo.networks && kOffice.contains(address));
      check_precedence(decision, family, by_resolver ? resolver : address);
      check_scope(decision, family, resolver, address);
      check_explanation(decision, rig_.explain(client_at(resolver, address), family).decision);
    }
  }

 private:
  inline static const Prefix kOffice = net("10.1.0.0/17");

  [[nodiscard]] const model::Service& service() const { return plan_.services[0]; }
  Prefix any_block() { return net(kBlocks[random_.below(kBlocks.size())]); }
  geo::RegionId any_region() { return static_cast<geo::RegionId>(random_.below(4)); }

  model::Plan random_plan() {
    model::Plan plan = random_.chance(0.7) ? with_feeds(four_regions()) : four_regions();
    model::Service& made = plan.services[0];
    made.pool.edit().policy = static_cast<model::Policy>(random_.below(4));
    made.pool.edit().all_down = static_cast<model::AllDown>(random_.below(3));
    made.min_ttl = 5s;
    if (made.pool->all_down == model::AllDown::kFallback)
      made.pool.edit().fallback = {ip("127.9.9.9"), ip("fd09::9")};
    for (uint64_t extra = random_.below(4); extra > 0; --extra) {
      made.pool.edit().endpoints.push_back(
          endpoint_in(any_region(), fmt::format("extra{}", extra),
                      {fmt::format("127.2.{}.1", extra), fmt::format("127.2.{}.2", extra)}));
    }
    for (model::Endpoint& endpoint : made.pool.edit().endpoints) endpoint.weight = random_.below(4);
    for (model::Region& region : plan.regions) region.capacity = random_.between(1, 5);
    if (random_.chance(0.5)) {
      fence_ = {any_region(), any_region()};
      made.pool.edit().geo.countries =
          model::make_rules<geo::Country>({{*geo::parse_country("DE"), {fence_, true}}});
    }
    if (random_.chance(0.5)) {
      made.pool.edit().geo.networks = model::make_rules<Prefix>(
          {{kOffice, {{any_region()}}}, {net("80.128.0.0/13"), {{any_region()}}}});
    }
    return plan;
  }

  // With networks that cut across the database's blocks, the rules' and each other.
  std::string random_map() {
    std::set<std::string> clients{"DE", "TR nearest=europe", "10.0.0.0/15", "10.1.64.0/18"};
    while (clients.size() < 12) {
      const Prefix block = any_block();
      const auto length = static_cast<uint8_t>(block.length - 2 + random_.below(6));
      clients.insert(Prefix{address_within(block, random_).masked(length), length}.to_string() +
                     (random_.chance(0.2) ? " country=FR" : ""));
    }
    std::string text = "version 1\n";
    for (const std::string& some : clients) {
      const geo::RegionId first = any_region();
      const std::string& second = plan_.regions[(first + 1 + random_.below(3)) % 4].name;
      if (random_.chance(0.3)) continue;
      text += fmt::format("{} {} {}\n", some, plan_.regions[first].name,
                          random_.chance(0.5) ? second : "");
    }
    return text;
  }

  void disturb() {
    const double trouble = random_.unit();
    for (const model::Endpoint& endpoint : service().pool->endpoints) {
      for (const IpAddress& address : endpoint.addresses) {
        if (random_.chance(0.2)) rig_.set(address.to_string(), Behaviour::kRefuses);
      }
    }
    rig_.pass(6s);
    for (const model::Endpoint& endpoint : service().pool->endpoints) {
      for (const IpAddress& address : endpoint.addresses) {
        const bool dead = random_.chance(trouble);
        if (dead) dead_.insert(address);
        rig_.set(address.to_string(), dead ? Behaviour::kRefuses : Behaviour::kPasses);
      }
    }
    for (const geo::RegionId region : {kIndia, kEurope, kEast, kWest}) {
      if (!random_.chance(trouble / 2)) continue;
      const bool whole = random_.chance(0.5);
      if (whole) drained_.insert(region);
      rig_.drain({.region = plan_.regions[region].name, .percent = whole ? 100 : 50.0});
    }
    std::vector<double> utilizations(4);
    for (double& utilization : utilizations) utilization = random_.between(0, 2.5);
    rig_.keep_reporting(utilizations, 20s);
  }

  [[nodiscard]] std::vector<IpAddress> living(const model::Endpoint& endpoint,
                                              Family family) const {
    std::vector<IpAddress> addresses = endpoint.addresses;
    std::erase_if(addresses,
                  [&](const IpAddress& one) { return one.family() != family || dead_.count(one); });
    return addresses;
  }

  void check_precedence(const steering::Decision& decision, Family family,
                        const IpAddress& located) const {
    std::vector<const model::Endpoint*> allowed;
    for (const model::Endpoint& endpoint : service().pool->endpoints) {
      if (endpoint.serves(family)) allowed.push_back(&endpoint);
    }
    const auto narrow = [&](auto unwanted) {
      if (std::ranges::all_of(allowed, unwanted)) return false;
      std::erase_if(allowed, unwanted);
      return true;
    };
    const bool fenced = !fence_.empty() && net(kBerlin).contains(located);
    if (fenced) narrow([&](auto* one) { return std::ranges::count(fence_, one->region) == 0; });
    narrow([&](auto* one) { return drained_.contains(one->region); });
    const bool any_up = narrow([&](auto* one) { return living(*one, family).empty(); });

    EXPECT_EQ(decision.ttl, any_up ? 30U : 5U);
    if (!any_up && service().pool->all_down == model::AllDown::kServfail) {
      EXPECT_EQ(rig_.name_of(decision), "SERVFAIL");
      return;
    }
    ASSERT_NE(decision.answer, nullptr);
    ASSERT_FALSE(decision.answer->addresses().empty());
    EXPECT_EQ(decision.answer->addresses().front().family(), family);
    if (!any_up && service().pool->all_down == model::AllDown::kFallback && !fenced) {
      EXPECT_EQ(rig_.name_of(decision), "fallback");
      return;
    }
    const model::Endpoint& chosen = service().pool->endpoints.at(decision.answer->endpoint);
    EXPECT_EQ(std::ranges::count(allowed, &chosen), 1) << chosen.name;
    EXPECT_TRUE(!any_up ||
                std::ranges::equal(decision.answer->addresses(), living(chosen, family)));
  }

  // An explanation takes none of the shortcuts that a query does.
  static void check_explanation(const steering::Decision& quick, const steering::Decision& full) {
    EXPECT_EQ(std::tie(quick.answer, quick.ttl, quick.scope, quick.endpoint, quick.fingerprint),
              std::tie(full.answer, full.ttl, full.scope, full.endpoint, full.fingerprint));
    EXPECT_TRUE(std::ranges::equal(quick.addresses, full.addresses));
  }

  void check_scope(const steering::Decision& decision, Family family, const IpAddress& resolver,
                   const IpAddress& address) {
    const Prefix scope{address.masked(decision.scope), decision.scope};
    for (int i = 0; i < 6; ++i) {
      IpAddress other = address_within(scope, random_);
      if (const Prefix block = any_block(); scope.contains(block)) {
        other = address_within(block, random_);
      }
      const steering::Decision again = rig_.decide(client_at(resolver, other), family);
      EXPECT_EQ(again.answer, decision.answer) << other.to_string() << " in " << scope.to_string();
      EXPECT_EQ(again.scope, decision.scope) << "scopes may not overlap";
    }
  }

  Random random_;
  std::vector<geo::RegionId> fence_;
  model::Plan plan_;
  Rig rig_;
  std::set<IpAddress> dead_;
  std::set<geo::RegionId> drained_;
};

TEST(Promises, HoldForRandomConfigurationsAndStates) {
  for (uint64_t seed = 1; seed <= 400 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomWorld(seed).check_some_clients();
  }
}

}  // namespace
}  // namespace gslb::test::steering_tests
