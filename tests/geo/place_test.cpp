#include "geo/place.h"

#include <gtest/gtest.h>

namespace gslb {
namespace {

TEST(Place, MeasuresAlongTheGreatCircle) {
  constexpr double kKmPerDegree = 111.195;
  const struct {
    Coordinates from, to;
    double degrees;
  } cases[] = {
      {{12, 34}, {12, 34}, 0},  {{0, 0}, {90, 50}, 90},       {{0, 179}, {0, -179}, 2},
      {{80, 0}, {80, 180}, 20}, {{30, 40}, {-30, -140}, 180},
  };
  for (const auto& c : cases) EXPECT_NEAR(distance_km(c.from, c.to), c.degrees * kKmPerDegree, 0.1);
}

TEST(Place, ReadsCodesInEitherCase) {
  EXPECT_EQ(parse_country("in"), (Country{{'I', 'N'}}));
  for (const char* wrong : {"", "I", "IND", "UK", "EU", "ZZ"}) EXPECT_FALSE(parse_country(wrong));
  EXPECT_EQ(parse_continent("oc"), Continent::kOceania);
  EXPECT_EQ(to_string(Continent::kSouthAmerica), "SA");
  for (const char* wrong : {"", "US", "Europe"}) EXPECT_FALSE(parse_continent(wrong));
}

TEST(Place, KnowsEveryCountry) {
  int count = 0;
  for (char first = 'A'; first <= 'Z'; ++first) {
    for (char second = 'A'; second <= 'Z'; ++second) {
      count += continent_of(Country{{first, second}}) != Continent::kUnknown ? 1 : 0;
    }
  }
  EXPECT_EQ(count, 249 + 1) << "ISO 3166-1 and Kosovo";
  EXPECT_LT(distance_km(centre_of(Country{{'S', 'E'}}), {59.3, 18.1}), 100) << "Stockholm";
  EXPECT_LT(distance_km(centre_of(Country{{'R', 'U'}}), {55.8, 37.6}), 100) << "Moscow";
}

}  // namespace
}  // namespace gslb
