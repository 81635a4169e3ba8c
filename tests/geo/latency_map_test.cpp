#include <gmock/gmock.h>

#include <map>
#include <set>

#include "base/random.h"
#include "base/text.h"
#include "geo/latency/map_ranking.h"
#include "tests/geo_fixtures/geo_fixtures.h"
#include "tests/support/must.h"

namespace gslb::test::geo_tests {
namespace {

using ::testing::HasSubstr;

const std::vector<std::string> kMappedRegions{"india", "europe", "east", "west", "office"};

std::shared_ptr<const geo::LatencyMap> map_of(const std::string& text) {
  Diagnostics diagnostics;
  auto map = geo::parse_latency_map(text, "m", kMappedRegions, diagnostics);
  if (!map) throw std::runtime_error(diagnostics.to_string());
  return std::make_shared<geo::LatencyMap>(*std::move(map));
}

std::string said_of_map(std::string_view text) {
  Diagnostics diagnostics;
  const bool is_sound = geo::parse_latency_map(text, "m", kMappedRegions, diagnostics).has_value();
  return (is_sound ? "sound " : "refused ") + diagnostics.to_string();
}

TEST(LatencyMapText, ReadsWhatPeopleType) {
  const auto plain = map_of("version 1\nKZ europe east\n10.0.0.0/8 west\n2405:200::/32 east\n");
  EXPECT_EQ(*map_of("\xef\xbb\xbf# Ours\r\nVersion: 1\r\n\r\n2405:200::/32: East\r"
                    "\"10.0.0.0/8\";west;;\n  kz:\teurope, east  # Through Frankfurt"),
            *plain);
  EXPECT_EQ(*map_of("version\u00a01\n\u00a0\nKZ\u00a0europe \u00a0east\u00a0\n"),
            *map_of("version 1\nKZ europe east"));
  EXPECT_EQ(*map_of(to_text(*plain)), *plain);
  EXPECT_NE(map_of("version 1\nKZ east europe\n")->steering_digest(),
            map_of("version 1\nKZ europe east\n")->steering_digest());
}

TEST(LatencyMapText, KeepsEvidenceApartFromSteering) {
  const std::string entry = "version 1\n49.36.96.0/20 country=IN nearest=india europe";
  const auto map =
      map_of(entry + " | block waiting newest=2030-01-31T11:58:00Z india=95.5ms/4 europe=20ms/3");
  EXPECT_EQ(map->entries[0].evidence,
            (geo::Evidence{
                geo::MapLevel::kBlock, true, Time(1'896'091'080s), {{1, 4, 95.5}, {0, 3, 20}}}));
  EXPECT_EQ(*map_of(to_text(*map)), *map);
  EXPECT_TRUE(map->steers_as(*map_of(entry)));
  EXPECT_EQ(map->steering_digest(), map_of(entry)->steering_digest());
}

TEST(LatencyMapText, RefusesMistakesWithTheirLines) {
  const struct {
    const char *line, *message;
  } cases[] = {
      {"DE", "needs its regions"},
      {"DE east east", "listed twice"},
      {"UK east", "GB"},
      {"Germany east", "neither a country"},
      {"10.1.2.3/16 east", "did you mean \"10.1.0.0/16\""},
      {"10.1.2.3 east", "write 10.1.2.0/24"},
      {"2002:a01::/32 east", "IPv4"},
      {"fr west", "FR is also on line 2"},
      {"DE asn=3320 east", "the conditions are"},
      {"DE east IT/west", "name of a region"},
      {"DE east | since Tuesday", "a comment takes #"},
      {"DE east | country east=fast", "not evidence"},
      {"regions east", "before the entries"},
  };
  for (const auto& [line, message] : cases) {
    EXPECT_THAT(said_of_map(fmt::format("version 1\nFR east\n{}\n", line)),
                ::testing::AllOf(::testing::StartsWith("refused m:3: "), HasSubstr(message)));
  }
  EXPECT_THAT(said_of_map(""), HasSubstr("it is empty"));
  EXPECT_THAT(said_of_map("DE east"), HasSubstr("m:1: a latency map must begin"));
  EXPECT_THAT(said_of_map("version 2\nanything"), HasSubstr("only maps of \"version 1\""));
  EXPECT_THAT(said_of_map("\xff\xfev"), HasSubstr("UTF-16"));
  EXPECT_THAT(said_of_map("version 1\nregions east\nDE west"), HasSubstr("add \"west\""));
  EXPECT_THAT(said_of_map("version 1\nDE europa east"),
              ::testing::StartsWith("sound m:2: warning: there is no region \"europa\", so it is "
                                    "ignored; did you mean \"europe\"?"));
}

class MappedAtlas : public ::testing::Test {
 protected:
  static std::shared_ptr<const geo::Atlas> compile() {
    const TemporaryGeoDatabase database({{"2.0.0.0/12", 43.2, 76.9, "KZ"},
                                         {"2.16.0.0/12", 19.1, 72.9, "IN"},
                                         {"2.16.4.128/25", 52.5, 13.4, "DE"},
                                         {"2.32.0.0/12", 42.4, -71.1, "US"},
                                         {"2.48.0.0/12", 47.6, -122.3, "US"},
                                         {"2405:200::/29", 19.1, 72.9, "IN"}});
    return must(geo::Atlas::compile({.databases = {database.path()},
                                     .regions = {{{19.1, 72.9}},
                                                 {{53.3, -6.3}},
                                                 {{38.9, -77.4}},
                                                 {{45.8, -119.7}},
                                                 {.tier = geo::Position::Tier::kReserved}},
                                     .by_latency = true,
                                     .region_names = kMappedRegions}));
  }

  void follow(const std::string& entries) {
    atlas_ = geo::Atlas::with_latency_map(atlas_, map_of("version 1\n" + entries), {});
  }

  // As in "europe india east west office /12".
  [[nodiscard]] std::string ranked(std::string_view client,
                                   uint64_t view = geo::ViewSpec::kByLatency) const {
    const geo::AreaMatch match = atlas_->view(view).ranked(must(IpAddress::parse(client)));
    std::string text;
    for (const geo::RegionId region : match.area->ranking) text += kMappedRegions[region] + " ";
    return fmt::format("{}/{}", text, match.scope);
  }

  std::shared_ptr<const geo::Atlas> atlas_ = compile();
};

TEST_F(MappedAtlas, EachEntryRefinesThoseAroundIt) {
  follow(R"(KZ europe
            2.1.0.0/16 west gone office
            2.1.2.0/24 east
            2.16.4.0/22 country=IN west
            US nearest=west india
            10.0.0.0/8 west)");
  EXPECT_EQ(ranked("2.8.0.0"), "europe india west east office /13");
  EXPECT_EQ(ranked("2.1.200.0"), "west europe india east office /17");
  EXPECT_EQ(ranked("2.1.2.0"), "east west europe india office /24");
  EXPECT_EQ(ranked("2002:201:200::"), "east west europe india office /40");
  EXPECT_EQ(ranked("2.16.4.0"), "west india europe east office /25");
  EXPECT_EQ(ranked("2.16.4.128"), ranked("2.16.4.128", 0));
  EXPECT_EQ(ranked("2.32.0.0"), ranked("2.32.0.0", 0));
  EXPECT_EQ(ranked("2.48.0.0"), "india west east europe office /12");
  EXPECT_EQ(ranked("10.0.0.0"), "west east europe india office /8");
  EXPECT_EQ(ranked("10.0.0.0", 0), "/8");
}

TEST_F(MappedAtlas, ARegionThatTheBuilderDidNotKnowEntersByDistance) {
  follow("regions india east west\nKZ east west india");
  EXPECT_EQ(ranked("2.0.0.0"), "east europe west india office /12");
  follow("regions europe east west\nKZ nearest=europe west");
  EXPECT_EQ(ranked("2.0.0.0"), "india west europe east office /12");
}

TEST_F(MappedAtlas, EntriesThatChangeNothingNarrowNoScope) {
  follow("KZ europe\n2.1.2.0/24 europe india\n2.16.200.0/24 india");
  EXPECT_EQ(ranked("2.1.2.0"), "europe india west east office /12");
  EXPECT_EQ(ranked("2.16.200.0"), ranked("2.16.200.0", 0));
}

TEST_F(MappedAtlas, IsCompiledAgainOnlyIfTheSteeringChanges) {
  follow("KZ europe");
  const auto first = atlas_;
  follow("KZ europe | country europe=90ms/4");
  EXPECT_EQ(&atlas_->view(geo::ViewSpec::kByLatency), &first->view(geo::ViewSpec::kByLatency));
  EXPECT_EQ(atlas_->latency_map()->entries[0].evidence.level, geo::MapLevel::kCountry);
  atlas_ = geo::Atlas::with_latency_map(atlas_, nullptr, {});
  EXPECT_EQ(ranked("2.0.0.0"), ranked("2.0.0.0", 0));
}

// Against a reading of the map that tries every entry.
TEST_F(MappedAtlas, GivesEveryClientItsOrderAndTheWidestSoundScope) {
  const auto at = [](uint64_t bits) { return IpAddress::from_bits(Family::kIpv4, bits << 32); };
  for (uint64_t seed = 1; seed <= 6 && !HasFailure(); ++seed) {
    Random random(seed);
    const auto any_address = [&] { return at(0x020f'e000 + random.below(0x4000)); };
    std::set<std::string> clients{"KZ", "IN"};
    while (clients.size() < 25) {
      const auto length = static_cast<uint8_t>(17 + random.below(8));
      clients.insert(Prefix{any_address().masked(length), length}.to_string() +
                     std::array{"", "", " country=IN", " nearest=europe"}[random.below(4)]);
    }
    std::string text;
    for (const std::string& some : clients)
      text += some + " " + kMappedRegions[random.below(4)] + "\n";
    follow(text);

    const geo::LatencyMap& map = *atlas_->latency_map();
    const auto order_of = [&](const IpAddress& client) {
      const auto by_distance = atlas_->ranked(client).area->ranking;
      std::multimap<int, geo::RegionId> firsts;
      for (const auto& [whose, order, evidence] : map.entries) {
        if ((whose.network && !whose.network->contains(client)) ||
            (whose.country && whose.country != atlas_->country_of(client)) ||
            (whose.nearest && map.regions[*whose.nearest] != kMappedRegions[by_distance[0]])) {
          continue;
        }
        firsts.emplace(whose.strength(), std::ranges::find(kMappedRegions, map.regions[order[0]]) -
                                             kMappedRegions.begin());
      }
      geo::RegionOrder order(by_distance.begin(), by_distance.end());
      for (const auto& [strength, first] : firsts) geo::put_first({&first, 1}, order);
      return order;
    };
    std::map<IpAddress, geo::RegionOrder> orders;
    for (uint64_t bits = 0x020f'0000; bits < 0x0211'0000; bits += 128)
      orders[at(bits)] = order_of(at(bits));

    for (int count = 0; count < 60; ++count) {
      const IpAddress client = any_address().masked(25);
      const auto is_uniform = [&](int length, size_t places) {
        return std::ranges::all_of(orders, [&](const auto& other) {
          return other.first.masked(length) != client.masked(length) ||
                 std::equal(other.second.begin(), other.second.begin() + places,
                            orders[client].begin());
        });
      };
      const geo::Atlas& mapped = atlas_->view(geo::ViewSpec::kByLatency);
      for (const auto [area, scope] : {mapped.nearest(client), mapped.ranked(client)}) {
        SCOPED_TRACE(client.to_string() + "\n" + text);
        EXPECT_TRUE(std::equal(area->ranking.begin(), area->ranking.end(), orders[client].begin()));
        EXPECT_TRUE(is_uniform(scope, area->ranking.size()));
        EXPECT_TRUE(scope <= 16 || !is_uniform(scope - 1, area->ranking.size()));
      }
    }
  }
}

}  // namespace
}  // namespace gslb::test::geo_tests
