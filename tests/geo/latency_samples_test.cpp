#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <set>

#include "base/random.h"
#include "geo/latency/builder.h"
#include "geo/latency/replay.h"
#include "tests/support/must.h"

namespace gslb::test::geo_tests {
namespace {

using geo::Intake;
using ::testing::HasSubstr;

const std::vector<std::string> kSampledRegions{"east", "west"};
constexpr Time kFirstSample{1'896'091'200s};

Intake add_to(geo::SampleTable& table, std::string_view client, Duration after, double ms = 20,
              geo::RegionId region = 0) {
  return table.add({kFirstSample + after, must(IpAddress::parse(client)), region, ms});
}

std::set<std::string> subnets_in(const geo::SampleTable& table) {
  std::set<std::string> subnets;
  for (size_t at = 0; at < table.size(); ++at)
    subnets.insert(table.subnet(at, {}).prefix.to_string());
  return subnets;
}

TEST(SampleTable, KeepsOneObservationAMinuteOfEachSubnetAndRegion) {
  geo::SampleTable table(kSampledRegions);
  EXPECT_EQ(add_to(table, "49.36.100.7", 0s), Intake::kKept);
  EXPECT_EQ(add_to(table, "::ffff:49.36.100.8", 59s), Intake::kTooSoon);
  EXPECT_EQ(add_to(table, "2002:3124:6409::1", 59s, 20, 1), Intake::kKept);
  EXPECT_EQ(add_to(table, "49.36.100.9", 60s), Intake::kKept);
  EXPECT_EQ(add_to(table, "2405:200:1:2::1", 0s), Intake::kKept);
  EXPECT_THAT(subnets_in(table), ::testing::ElementsAre("2405:200:1::/48", "49.36.100.0/24"));
  EXPECT_NEAR(table.subnet(1, kFirstSample + 12h).traffic, 0.25, 1e-6);

  for (const double ms : {-1.0, 10'001.0, std::nan("")}) {
    EXPECT_EQ(add_to(table, "1.1.1.1", 0s, ms), Intake::kInvalid);
  }
  EXPECT_EQ(add_to(table, "1.1.1.1", 0s, 20, 2), Intake::kInvalid);
  EXPECT_EQ(table.size(), 2U);
}

TEST(SampleTable, GoesOnOnceItsClockIsSetBack) {
  geo::SampleTable table(kSampledRegions);
  add_to(table, "49.36.100.7", 365 * 24h);
  EXPECT_EQ(add_to(table, "49.36.100.7", 0s), Intake::kKept);
  EXPECT_EQ(add_to(table, "49.36.100.7", 0s), Intake::kTooSoon);
  EXPECT_NEAR(table.subnet(0, kFirstSample + 6h).traffic, 1.5, 1e-6);
  table.expire(kFirstSample + 31 * 24h);
  EXPECT_EQ(table.size(), 0U);
}

TEST(SampleTable, GivesTheLowerMedianOfTheLastFifteen) {
  geo::Observations observed;
  for (const double ms : {40, 10, 9'000, 30}) observed.add(ms, 0);
  EXPECT_EQ(observed.median_ms(), 30);
  for (int count = 0; count < 15; ++count) observed.add(count < 7 ? 1 : 200, 0);
  EXPECT_EQ(observed.median_ms(), 200);

  for (double ms = 0; ms <= geo::kMostSampleMs; ms += 0.5) {
    geo::Observations one;
    one.add(ms, 0);
    ASSERT_NEAR(one.median_ms(), ms, std::max(0.5, ms * (ms <= 500 ? 0.01 : 0.06)));
    ASSERT_LE(one.median_ms(), geo::kMostSampleMs);
  }
}

TEST(SampleTable, AFloodOfNewSubnetsDisplacesNobodyAndSoonLeaves) {
  geo::SampleTable table(kSampledRegions, {.subnets = 600, .subnets_a_block = 256});
  for (int turn = 0; turn < 6; ++turn) add_to(table, "49.36.100.7", turn / 2 * 1min, 20, turn % 2);
  std::map<Intake, int> outcomes;
  for (int subnet = 0; subnet < 1'500; ++subnet) {
    ++outcomes[add_to(table, fmt::format("2001:{:x}:{:x}::", subnet / 500, subnet), 24h)];
  }
  EXPECT_EQ(outcomes[Intake::kKept], 599);
  EXPECT_EQ(outcomes[Intake::kBlockFull], 2 * (500 - 256));
  EXPECT_EQ(add_to(table, "80.128.0.1", 24h), Intake::kTableFull);

  table.expire(kFirstSample + 24h + 59min);
  EXPECT_EQ(table.size(), 600U);
  table.expire(kFirstSample + 25h + 1min);
  EXPECT_THAT(subnets_in(table), ::testing::ElementsAre("49.36.100.0/24"));
  EXPECT_EQ(add_to(table, "2001:0:1::", 26h), Intake::kKept);
  EXPECT_EQ(table.subnet(1, {}).regions[0].count(), 1U);
}

TEST(SampleTable, ForgetsARegionThirtyDaysAfterItsLastObservation) {
  geo::SampleTable table(kSampledRegions);
  add_to(table, "49.36.100.7", 0s);
  add_to(table, "49.36.100.7", 48h, 20, 1);
  table.expire(kFirstSample + 31 * 24h);
  EXPECT_EQ(table.subnet(0, {}).regions[0].count(), 0U);
  EXPECT_EQ(table.subnet(0, {}).regions[1].count(), 1U);
  table.expire(kFirstSample + 33 * 24h);
  EXPECT_EQ(table.size(), 0U);
}

TEST(SampleTable, FollowsTheNamesOfItsRegionsAndOutlastsARestart) {
  geo::SampleTable table(kSampledRegions);
  add_to(table, "49.36.100.7", 0s, 30, 0);
  add_to(table, "49.36.100.7", 0s, 70, 1);
  table.set_regions({"west", "north"});
  const std::string bytes = table.to_bytes();
  const geo::SampleTable read = must(geo::SampleTable::from_bytes(bytes));
  EXPECT_EQ(read.to_bytes(), bytes);
  EXPECT_EQ(read.regions(), table.regions());
  EXPECT_EQ(read.subnet(0, {}).regions[0].median_ms(), 70);
  EXPECT_EQ(read.subnet(0, {}).regions[1].count(), 0U);

  for (size_t at = 0; at < bytes.size(); ++at) {
    std::string damaged = bytes;
    damaged[at] ^= 2;
    EXPECT_FALSE(geo::SampleTable::from_bytes(damaged)) << at;
    EXPECT_FALSE(geo::SampleTable::from_bytes(bytes.substr(0, at))) << at;
  }
  EXPECT_THAT(
      geo::SampleTable::from_bytes(std::string("\0\2", 2) + bytes.substr(2)).error().message,
      HasSubstr("version 2"));
  EXPECT_FALSE(geo::HoldState::from_bytes(bytes));
}

TEST(SampleReplay, GivesOneTableWhateverTheOrderOfRows) {
  Random random(1);
  std::vector<geo::LatencySample> samples(2'000);
  for (geo::LatencySample& sample : samples) {
    sample = {kFirstSample + random.below(60) * 30s,
              IpAddress::from_bits(Family::kIpv4, random.below(20) << 40),
              static_cast<geo::RegionId>(random.below(2)), random.between(0, 300)};
  }
  const geo::Replay replay = geo::replay_samples(samples, kSampledRegions);
  EXPECT_GT(replay.too_soon, 0U);
  EXPECT_EQ(replay.now, kFirstSample + 59 * 30s);
  std::reverse(samples.begin(), samples.end());
  EXPECT_EQ(geo::replay_samples(samples, kSampledRegions).table.to_bytes(),
            replay.table.to_bytes());
}

}  // namespace
}  // namespace gslb::test::geo_tests
