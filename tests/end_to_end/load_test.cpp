#include <gmock/gmock.h>

#include <algorithm>

#include "tests/end_to_end/through_unbound.h"

namespace gslb::test::end_to_end_tests {
namespace {

using Loads = std::map<std::string, double>;  // Utilization, by the region's address.

constexpr const char* kPlainResolver = "127.0.0.4";
constexpr const char* kOtherNameserver = "127.0.0.54";
constexpr Duration kLoadTtl = 1s;

// Closes the loop: the regions report the load that Unbound's answers would send them.
class LoadThroughUnbound : public ThroughUnbound {
 protected:
  static std::string with_feeds() {
    return config({.service = "ttl: 1s", .load = "interval: 200ms, target: 0.8"});
  }

  static std::string replaced(std::string text, const std::string& from, const std::string& to) {
    for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
      text.replace(at, from.size(), to);
    }
    return text;
  }

  // Asks for each region's subnets, which share its `demand` equally.
  [[nodiscard]] Loads place(const Loads& demand) const {
    const std::map<std::string, std::string> blocks{
        {kUsEast, "18.9"}, {kEuWest, "80.128"}, {kApSouth, "49.36"}};
    DnsClient client(kResolver);
    Loads loads{{kUsEast, 0}, {kEuWest, 0}, {kApSouth, 0}};
    for (const auto& [home, load] : demand) {
      const int subnets = load > 1 ? 200 : 50;
      for (int index = 0; index < subnets; ++index) {
        const std::string subnet = fmt::format("{}.{}.0/24", blocks.at(home), index);
        const Question question{.name = kApp, .subnet = subnet, .recurse = true};
        loads[client.ask(question).summary()] += load / subnets;
      }
    }
    if (lump_ > 0) loads[ask(kPlainResolver, {.name = kApp, .recurse = true}).summary()] += lump_;
    return loads;
  }

  // Runs the loop until `is_well` has held for so many TTLs on end.
  testing::AssertionResult comes_to_hold(const Loads& demand, int ttls,
                                         const std::function<bool(const Loads&)>& is_well) {
    Loads loads;
    Time strayed_at = steady_now();
    const auto holds = [&] {
      loads = place(demand);
      for (const auto& [address, load] : loads) {
        region(address).set_utilization(address == wrong_feed_ ? 100 * load : load);
        peaks_[address] = std::max(peaks_[address], load);
      }
      if (!is_well(loads)) strayed_at = steady_now();
      return steady_now() - strayed_at > ttls * kLoadTtl;
    };
    if (wait_until(holds)) return testing::AssertionSuccess();
    return testing::AssertionFailure() << testing::PrintToString(loads) << "\n" << gslbd_->log();
  }

  [[nodiscard]] bool has_said(std::string_view text) const {
    return gslbd_->log().find(text) != std::string::npos;
  }

  double lump_ = 0;  // Behind kPlainResolver, which nothing locates, so it is at home in kUsEast.
  std::string wrong_feed_;
  Loads peaks_;
};

TEST_F(LoadThroughUnbound, ALargeResolverStaysWhereItIsBelowCapacity) {
  const Unbound without_ecs(kPlainResolver, kParent, R"(module-config: "iterator")");
  lump_ = 0.84;
  gslbd_.emplace(folder_, with_feeds());

  EXPECT_TRUE(comes_to_hold({{kUsEast, 0.1}, {kEuWest, 0.58}, {kApSouth, 0.58}}, 10,
                            [&](const Loads& /*loads*/) { return has_said("whole resolvers"); }));
  EXPECT_LT(peaks_[kEuWest], 0.7);
  EXPECT_LT(peaks_[kApSouth], 0.7);
}

TEST_F(LoadThroughUnbound, TwoHotRegionsDoNotTradeClientsBesideAnIdleStandby) {
  const std::string standby = fmt::format("addresses: [{}]", kUsEast);
  region(kUsEast).set_utilization(0);
  for (const char* address : {kEuWest, kApSouth}) region(address).set_utilization(0.9);
  gslbd_.emplace(folder_, replaced(with_feeds(), standby, "weight: 0, " + standby));

  EXPECT_TRUE(comes_to_hold({{kEuWest, 0.9}, {kApSouth, 0.9}}, 8, [&](const Loads& /*loads*/) {
    return has_said("no room") && share_at_home(kResolver, 100) == 1;
  }));
}

TEST_F(LoadThroughUnbound, AFeedThatIsAHundredTimesOutStopsNoOtherRegionShedding) {
  wrong_feed_ = kUsEast;
  region(kUsEast).set_utilization(80);
  gslbd_.emplace(folder_, with_feeds());

  EXPECT_TRUE(comes_to_hold({{kUsEast, 0.8}, {kEuWest, 0.2}, {kApSouth, 1.3}}, 4,
                            [](const Loads& loads) { return loads.at(kApSouth) < 0.9; }));
  EXPECT_NEAR(peaks_[kUsEast], 0.8, 1e-9);
  EXPECT_THAT(gslbd_->log(), testing::ContainsRegex("us-east-1: .* reports are set aside"));
}

TEST_F(LoadThroughUnbound, ANameserverThatHearsNoFeedDoesNotUndoTheOthersShedding) {
  resolver_.reset();
  parent_.reset();
  const std::string delegation = fmt::format(
      "gslb.example.com. 300 NS ns1.gslb.example.com.\nns1.gslb.example.com. 300 A {}\n"
      "gslb.example.com. 300 NS ns2.gslb.example.com.\nns2.gslb.example.com. 300 A {}\n",
      kNameserver, kOtherNameserver);
  parent_.emplace(kParent, std::vector{root_zone(kParent, delegation)});
  // At its default, a nameserver that has not been tried is as likely to be asked as any.
  resolver_.emplace(kResolver, kParent, "unknown-server-time-limit: 376");

  const std::string both =
      replaced(with_feeds(), "nameservers: [",
               fmt::format("nameservers: [{{name: ns2.gslb.example.com, addresses: [{}]}}, ",
                           kOtherNameserver));
  std::string deaf = replaced(both, fmt::format(R"("{}:53", "[::1]:53")", kNameserver),
                              fmt::format(R"("{}:53")", kOtherNameserver));
  deaf = replaced(replaced(deaf, ":8080/load", ":8081/load"), "world.mmdb",
                  folder_.path("world.mmdb"));
  const TempFolder other_folder;
  const Gslbd other(other_folder, deaf + "admin: {listen: '127.0.0.54:8053'}\n");
  ASSERT_TRUE(other.wait_for_log("ap-south-1: load feed is stale"));
  gslbd_.emplace(folder_, both);

  EXPECT_TRUE(comes_to_hold({{kUsEast, 0.3}, {kEuWest, 0.3}, {kApSouth, 1.3}}, 6,
                            [](const Loads& loads) { return loads.at(kApSouth) < 1; }));
  EXPECT_EQ(share_at_home(kOtherNameserver, 100), 1);
}

class CascadeOfRegions : public ThreeRegions {};

TEST_F(CascadeOfRegions, SparesTheLastOneUntilTheOthersProveToBeBlackHoles) {
  region(kEuWest).set_utilization(0.93);
  for (const char* address : {kUsEast, kApSouth}) region(address).set_utilization(1.6);
  start({.probe = "interval: 200ms, timeout: 1s, cooldown: 200ms, max_cooldown: 400ms",
         .load = "interval: 2s"});
  ASSERT_TRUE(wait_until([&] {
    return std::ranges::all_of(
        regions_, [](const auto& one) { return one.second->request_count("/load") > 1; });
  }));

  for (const char* address : {kUsEast, kApSouth}) region(address).set_health(MockHealth::kHanging);
  ASSERT_TRUE(gslbd_->wait_for_log("failing their probes under load"));
  EXPECT_TRUE(comes_to_get(kMumbai, kUsEast));
  EXPECT_TRUE(comes_to_get(kBerlin, kEuWest));

  for (const char* address : {kUsEast, kApSouth}) region(address).set_utilization(0.05);
  EXPECT_TRUE(comes_to_get(kMumbai, kEuWest));
  EXPECT_TRUE(comes_to_get(kBoston, kEuWest));
}

}  // namespace
}  // namespace gslb::test::end_to_end_tests
