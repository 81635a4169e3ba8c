// The zone is delegated to gslbd by a parent on NSD, and clients reach it through Unbound.

#include <gtest/gtest.h>

#include <cmath>

#include "tests/end_to_end/three_regions.h"
#include "tests/support/peers.h"

namespace gslb::test {
namespace {

constexpr const char* kParent = "127.0.0.2";
constexpr const char* kResolver = "127.0.0.3";

class ThroughUnbound : public ThreeRegions {
 protected:
  void SetUp() override {
    ThreeRegions::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    CANNOT_RUN_UNLESS(have_peers(), kNoPeers);
    const std::string delegation = fmt::format(
        "gslb.example.com. 300 NS ns1.gslb.example.com.\nns1.gslb.example.com. 300 A {}\n",
        kNameserver);
    parent_.emplace(kParent, std::vector{root_zone(kParent, delegation)});
    resolver_.emplace(kResolver, kParent);
  }

  static std::string resolve(Question question) {
    question.recurse = true;
    return ask(kResolver, question).summary();
  }

  std::optional<Nsd> parent_;
  std::optional<Unbound> resolver_;
};

TEST_F(ThroughUnbound, EachClientGetsItsOwnRegionAndFollowsAFailover) {
  start({.service = "ttl: 1s"});
  EXPECT_EQ(resolve({.name = kApp, .subnet = kMumbai}), kApSouth);
  EXPECT_EQ(resolve({.name = kApp, .subnet = kBoston}), kUsEast);
  EXPECT_EQ(resolve({.name = kApp, .subnet = kBerlin}), kEuWest);
  EXPECT_EQ(resolve({.name = kApp, .type = "MX", .subnet = kBerlin}), "NOERROR");
  EXPECT_EQ(resolve({.name = "absent.gslb.example.com"}), "NXDOMAIN");

  close_region(kApSouth);
  EXPECT_TRUE(wait_until([] { return resolve({.name = kApp, .subnet = kMumbai}) == kEuWest; }));
}

TEST_F(ThroughUnbound, AHotRegionSettlesAtItsTarget) {
  constexpr double kCrowd = 1.5;
  constexpr Duration kTtl = 2s;
  start({.service = "ttl: 2s", .load = "interval: 300ms, target: 0.8"});

  // One resolver, asked for every subnet in turn, has all its caches in phase: the hardest case.
  double utilization = kCrowd;
  Time strayed_at = steady_now();
  const auto settled = [&] {
    utilization = kCrowd * share_at_home(kResolver, 400);
    region(kApSouth).set_utilization(utilization);
    if (std::abs(utilization - 0.8) > 0.06) strayed_at = steady_now();
    return steady_now() - strayed_at > 4 * kTtl;
  };
  EXPECT_TRUE(wait_until(settled, 2 * kPatience)) << "utilization is " << utilization;
}

TEST_F(ThroughUnbound, WeightsArriveAsConfiguredAcrossOneLargeBlock) {
  std::string text = config({.service = "policy: weighted"});
  for (const auto& [address, weight] : {std::pair(kApSouth, 70), {kEuWest, 30}, {kUsEast, 0}}) {
    const std::string addresses = fmt::format("addresses: [{}]", address);
    text.insert(text.find(addresses), fmt::format("weight: {}, ", weight));
  }
  gslbd_.emplace(folder_, text);
  const double share = share_at_home(kResolver, 2048);
  EXPECT_NEAR(share, 0.7, 0.03);
  EXPECT_EQ(share, share_at_home(kNameserver, 2048));
}

}  // namespace
}  // namespace gslb::test
