#include <gmock/gmock.h>

#include "base/random.h"
#include "geo/distance_ranking.h"
#include "geo/latency/build_schedule.h"
#include "geo/latency/builder.h"
#include "geo/latency/map_ranking.h"
#include "tests/support/must.h"

namespace gslb::test::geo_tests {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// By region: india, europe, east. Negative where it is not measured.
using RoundTrips = std::vector<double>;

const RoundTrips kAsDistanceSays{40, 100, 180};
const RoundTrips kEuropeIsQuicker{150, 100, 200};

// The first octet says where a client is: 2 in Almaty, 3 in Tashkent, and any other nowhere.
class LatencyBuilds : public ::testing::Test {
 protected:
  static std::optional<geo::Place> locate(const IpAddress& client) {
    if (client.bytes()[0] == 2) return geo::Place{{43.2, 76.9}, *geo::parse_country("KZ")};
    if (client.bytes()[0] == 3) return geo::Place{{41.3, 69.2}, *geo::parse_country("UZ")};
    return std::nullopt;
  }

  void view(const std::string& client, const RoundTrips& ms) {
    for (size_t region = 0; region < ms.size(); ++region) {
      table_.add(
          {now_, must(IpAddress::parse(client)), static_cast<geo::RegionId>(region), ms[region]});
    }
  }
  void views(int count, const std::vector<std::string>& clients, const RoundTrips& ms) {
    for (; count > 0; --count, now_ += 1min) {
      for (const std::string& client : clients) view(client, ms);
    }
  }

  void settle() { last_ = geo::build_settled_map(table_, geography_, now_); }
  // Through the stored forms, as if it restarted each time.
  void build(geo::BuildRules rules = {}) {
    Diagnostics diagnostics;
    const auto map = geo::parse_latency_map(to_text(*last_.map), "", {}, diagnostics);
    ASSERT_EQ(map, *last_.map) << diagnostics.to_string();
    last_ = geo::build_next_map(table_, geography_, now_, &*map,
                                must(geo::HoldState::from_bytes(last_.holds.to_bytes())), rules);
  }
  void start_from(const std::string& entries) {
    Diagnostics diagnostics;
    last_ = {std::make_shared<geo::LatencyMap>(
        geo::parse_latency_map("version 1\n" + entries, "", {}, diagnostics).value())};
  }

  [[nodiscard]] std::string order_for(const std::string& client) const {
    const IpAddress address = must(IpAddress::parse(client));
    const std::optional<geo::Place> place = locate(address);
    geo::DistanceRanking distance(geography_.regions);
    const auto nearest = place ? distance.rank(place->coordinates) : std::span<geo::RegionId>();
    const geo::MapRanking ranking(*last_.map, table_.regions(), geography_.regions);
    std::string text;
    for (const geo::RegionId region : ranking.rank(
             ranking.entries_for(address, place ? place->country : geo::Country(), nearest),
             nearest)) {
      text += (text.empty() ? "" : " ") + table_.regions()[region];
    }
    return text;
  }
  [[nodiscard]] std::string first_for(const std::string& client) const {
    const std::string order = order_for(client);
    return order.substr(0, order.find(' '));
  }
  [[nodiscard]] std::vector<std::string> entries() const {
    std::vector<std::string> all;
    for (const geo::MapEntry& entry : last_.map->entries)
      all.push_back(last_.map->describe(entry.clients));
    return all;
  }

  Time now_{1'896'091'200s};
  geo::Geography geography_{{{{19.1, 72.9}}, {{53.3, -6.3}}, {{38.9, -77.4}}}, locate};
  geo::SampleTable table_{{"india", "europe", "east"}};
  geo::MapBuild last_;
};

TEST_F(LatencyBuilds, ASubnetNeedsThreeViewsOfTwoRegionsAndAClearMargin) {
  views(2, {"2.0.1.1"}, kEuropeIsQuicker);
  views(3, {"3.0.2.1"}, {900, -1, -1});
  views(3, {"3.1.3.1"}, {59, 50, 180});
  views(3, {"3.2.4.1"}, {9'000, 9'000, -1});
  settle();
  EXPECT_THAT(entries(), IsEmpty());

  views(1, {"2.0.1.1"}, kEuropeIsQuicker);
  settle();
  EXPECT_THAT(to_text(*last_.map),
              ::testing::HasSubstr("\n2.0.1.0/24 europe | subnet newest=2030-01-31T12:11:00.000Z "
                                   "india=150ms/3 europe=100ms/3 east=200ms/3\n"));
  EXPECT_EQ(first_for("2.0.2.1"), "india");
}

TEST_F(LatencyBuilds, BlocksAndCountriesSpeakForTheSilentButNotAcrossABorder) {
  views(1, {"2.0.1.1", "2.0.2.1", "2.0.3.1"}, kEuropeIsQuicker);
  settle();
  EXPECT_THAT(entries(), ElementsAre("2.0.0.0/20 country=KZ nearest=india"));

  views(5, {"2.1.0.1", "2.2.0.1"}, {450, 400, 500});  // With a slow last mile.
  views(5, {"2.0.4.1"}, kAsDistanceSays);
  settle();
  EXPECT_THAT(entries(), ElementsAre("KZ nearest=india", "2.0.4.0/24"));
  EXPECT_EQ(first_for("2.200.0.1"), "europe");
  EXPECT_EQ(first_for("2.0.4.1"), "india");
  EXPECT_EQ(first_for("3.0.0.1"), "india");

  const geo::LatencyReport& report = last_.report;
  EXPECT_EQ(std::tuple(report.subnets, report.blocks, report.countries), std::tuple(6, 3, 1));
  EXPECT_EQ(std::tuple(report.measured_subnets, report.measured_blocks, report.measured_countries),
            std::tuple(3, 1, 1));
  EXPECT_NEAR(report.moved_share, 13.0 / 18, 0.01);
  EXPECT_NEAR(report.mean_gain_ms, 50 * 13.0 / 18, 0.5);
  ASSERT_EQ(report.by_country.size(), 1U);
  EXPECT_EQ(report.by_country[0].from + " " + report.by_country[0].to, "india europe");
  EXPECT_NEAR(report.by_country[0].gain_ms, 50, 0.01);
  ASSERT_EQ(report.networks.size(), 3U);
  EXPECT_EQ(report.networks[2].network.to_string(), "2.0.0.0/20");
}

TEST_F(LatencyBuilds, ALiarSteersOnlyHisOwnSubnet) {
  views(1, {"2.0.1.1", "2.0.2.1", "2.0.3.1", "2.1.0.1", "2.2.0.1"}, kAsDistanceSays);
  views(500, {"2.0.9.1"}, {900, 900, 1});
  settle();
  EXPECT_THAT(entries(), ElementsAre("2.0.9.0/24"));
}

TEST_F(LatencyBuilds, CountsBiasAndLeavesReservedRegionsOut) {
  views(3, {"2.0.1.1"}, {150, 100, 20});
  geography_.regions[2].tier = geo::Position::Tier::kReserved;
  settle();
  EXPECT_EQ(order_for("2.0.1.1"), "europe india east");
  geography_.regions[0].bias_km = 3'000;
  settle();
  EXPECT_THAT(entries(), IsEmpty());
}

TEST_F(LatencyBuilds, RanksClientsThatNothingLocatesByWhatIsMeasured) {
  settle();
  views(3, {"10.0.0.1"}, {-1, 52, 50});
  for (int count = 0; count < 4; ++count) {
    EXPECT_EQ(order_for("10.0.0.1"), "");
    build();
  }
  EXPECT_EQ(order_for("10.0.0.1"), "east europe india");
  views(15, {"10.0.0.1"}, {-1, 48, 50});
  for (int count = 0; count < 5; ++count) build();
  EXPECT_EQ(order_for("10.0.0.1"), "east europe india");
}

TEST_F(LatencyBuilds, AChoiceIsHeldUntilFourBuildsInARowWantAnother) {
  settle();
  std::string firsts;
  const auto builds = [&](int count, const RoundTrips& ms) {
    views(15, {"2.0.1.1"}, ms);
    for (; count > 0; --count) {
      build();
      firsts += first_for("2.0.1.1").front();
    }
    firsts += ' ';
  };
  builds(3, kEuropeIsQuicker);
  EXPECT_EQ(last_.report.held, 1U);
  builds(1, kAsDistanceSays);
  builds(5, kEuropeIsQuicker);
  builds(5, {104, 100, 200});  // Too close to have moved it, but it stays.
  builds(4, {99, 100, 200});
  EXPECT_EQ(firsts, "iii i iiiee eeeee eeei ");
  EXPECT_THAT(entries(), IsEmpty());
  EXPECT_THAT(last_.holds.holds, IsEmpty());
}

TEST_F(LatencyBuilds, ASlowRegionSinksToItsPlaceInOneStep) {
  settle();
  views(3, {"2.0.1.1"}, {400, 100, 200});
  for (int count = 0; count < 4; ++count) build();
  EXPECT_EQ(order_for("2.0.1.1"), "europe east india");
}

TEST_F(LatencyBuilds, MovesATwentiethOfTrafficABuildTheLargestGainsFirst) {
  settle();
  const auto client = [](int number) { return fmt::format("2.{}.{}.1", number / 4, number % 4); };
  for (int minute = 0; minute < 3; ++minute, now_ += 1min) {
    for (int number = 0; number < 40; ++number)
      view(client(number), {140.0 + 2 * number, 100, 300});
  }
  for (int count = 0; count < 3; ++count) build();
  for (int moved = 2; moved <= 40; moved += 2) {
    build();
    for (int number = 0; number < 40; ++number) {
      ASSERT_EQ(first_for(client(number)), number >= 40 - moved ? "europe" : "india") << moved;
    }
    EXPECT_NEAR(last_.report.step_share, 0.05, 1e-3);
    EXPECT_NEAR(last_.report.waiting_share, 1 - moved / 40.0, 1e-3);
    EXPECT_EQ(first_for("2.200.0.1"), moved >= 20 ? "europe" : "india");
  }
  EXPECT_THAT(entries(), ElementsAre("KZ nearest=india"));
}

TEST_F(LatencyBuilds, AStepMakesTheMovesThatWaitAndLeavesEveryHoldAsItIs) {
  constexpr geo::BuildRules kStep{.most_moved = 0.3, .is_step = true};
  settle();
  views(3, {"2.0.1.1", "2.0.2.1", "2.0.3.1"}, kEuropeIsQuicker);
  for (int count = 0; count < 3; ++count) build({.most_moved = 0.3});
  EXPECT_FALSE(last_.has_waiting_moves);
  views(3, {"3.0.1.1", "10.0.0.1"}, kEuropeIsQuicker);
  build({.most_moved = 0.3});

  for (int moved = 1; moved <= 5; ++moved) {
    EXPECT_EQ(last_.has_waiting_moves, moved < 3);
    EXPECT_NEAR(last_.report.waiting_share, std::max(3 - moved, 0) / 5.0, 0.01);
    build(kStep);
  }
  EXPECT_THAT(entries(), ElementsAre("2.0.0.0/20 country=KZ nearest=india"));

  for (int count = 0; count < 3; ++count) {
    EXPECT_EQ(first_for("3.0.1.1") + first_for("10.0.0.1"), "india");
    build({.most_moved = 1});
    build(kStep);
  }
  EXPECT_EQ(first_for("3.0.1.1") + " " + first_for("10.0.0.1"), "europe europe");
}

TEST(BuildSchedule, KeepsItsIntervalAndStepsAMinuteApartOrMoreWhileMovesWait) {
  const auto turns = [](Duration interval, std::string_view waiting) {
    geo::BuildSchedule schedule(interval);
    std::string taken = format_duration(schedule.period()) + " ";
    for (const char one : waiting) taken += ".sB"[static_cast<int>(schedule.next_turn(one == 'w'))];
    return taken;
  };
  EXPECT_EQ(turns(5min, "-----ww--ww"), "1m ....Bss..Bs");
  EXPECT_EQ(turns(1s, "-w"), "1s BB");
  EXPECT_EQ(turns(119s, "ww"), format_duration(119s) + " BB");
  EXPECT_EQ(turns(150s, "wwww"), format_duration(75s) + " sBsB");
}

TEST_F(LatencyBuilds, KeepsAMapWhoseSamplesItLacksOnlyIfToldTo) {
  const std::string written = "UZ east\n2.0.0.0/16 europe\n2.0.1.0/24 east | subnet east=9ms/3";
  views(1, {"2.0.1.1", "2.0.2.1"}, kAsDistanceSays);
  views(3, {"2.0.99.1"}, kAsDistanceSays);
  start_from(written);
  for (int count = 0; count < 6; ++count) build({.keeps_unmeasured = true});
  EXPECT_THAT(entries(), ElementsAre("UZ", "2.0.0.0/16", "2.0.1.0/24", "2.0.99.0/24"));
  EXPECT_EQ(order_for("2.0.1.1"), "east europe india");
  EXPECT_EQ(last_.map->entries[2].evidence.measurements[0], (geo::Measurement{2, 3, 9}));
  EXPECT_EQ(first_for("2.0.99.1"), "india");

  for (int count = 0; count < 6; ++count) build();
  EXPECT_THAT(entries(), IsEmpty());
}

TEST_F(LatencyBuilds, NoFurtherBuildChangesASettledMapAndEveryOtherComesToRest) {
  for (uint64_t seed = 1; seed <= 5; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    for (int subnet = 0; subnet < 30; ++subnet) {
      views(static_cast<int>(1 + random.below(5)),
            {fmt::format("{}.{}.{}.1", 2 + random.below(3), random.below(4), random.below(5))},
            {random.between(-20, 200), random.between(-20, 200), random.between(-20, 200)});
    }
    for (int count = 0; count < 20 && seed > 1; ++count) build({.most_moved = 0.2});
    EXPECT_THAT(last_.holds.holds, IsEmpty());

    settle();
    const auto settled = last_.map;
    for (int count = 0; count < 5; ++count) build();
    EXPECT_EQ(to_text(*last_.map), to_text(*settled));
  }
}

}  // namespace
}  // namespace gslb::test::geo_tests
