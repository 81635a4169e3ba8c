#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "server/latency/batch.h"
#include "tests/support/must.h"
#include "tests/support/temp_folder.h"
#include "tools/ctl/log_follower.h"
#include "tools/ctl/sample_log.h"

namespace gslb::test::latency_admin_tests {
namespace {

using latency::Fate;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

std::string summary_of(const std::vector<latency::Sample>& samples) {
  std::string text;
  for (const auto& [subnet, region, ms] : samples) {
    text += fmt::format("{} {} {};", subnet.to_string(), region, ms);
  }
  return text;
}

TEST(SampleBatch, KeepsOnlySubnetsAndPassesThemOnUnchanged) {
  const latency::Batch batch = must(latency::parse_batch(R"({"samples": [
      {"client": "49.36.100.77", "region": "EU", "ms": 23.5},
      {"ms": "7", "region": 1, "client": " 2001:db8:1:2::3 "},
      {"client": "::ffff:49.36.1.2", "region": "eu", "ms": 0},
      {"client": "49.36.2.0/24", "region": "eu", "ms": 1e4}]})"));
  const std::string expected =
      "49.36.100.0 eu 23.5;2001:db8:1:: 1 7;49.36.1.0 eu 0;49.36.2.0 eu 10000;";
  EXPECT_EQ(summary_of(batch.samples), expected);
  EXPECT_EQ(summary_of(must(latency::parse_batch(to_json(batch.samples))).samples), expected);
}

TEST(SampleBatch, ABadSampleCostsOnlyItself) {
  const std::pair<std::string, Fate> cases[] = {
      {"null", Fate::kMalformed},
      {R"(["49.36.7.7", {"client": "49.36.7.7", "region": "eu", "ms": 1}])", Fate::kMalformed},
      {R"({"client": "49.36.7.7", "region": "eu", "ms": 1, "url": "/"})", Fate::kMalformed},
      {R"({"client": "49.36.7.7", "region": "eu", "ms": {"ms": 1}})", Fate::kMalformed},
      {R"({"client": "49.36.7.7:80", "region": "eu", "ms": 1})", Fate::kBadClient},
      {R"({"client": "49.36.0.0/16", "region": "eu", "ms": 1})", Fate::kBadClient},
      {R"({"client": "0.0.0.0", "region": "eu", "ms": 1})", Fate::kBadClient},
      {R"({"client": "::1", "region": "eu", "ms": 1})", Fate::kBadClient},
      {R"({"client": "49.36.7.7", "region": "eu"})", Fate::kBadMs},
      {R"({"client": "49.36.7.7", "region": "eu", "ms": "NaN"})", Fate::kBadMs},
      {R"({"client": "49.36.7.7", "region": "eu", "ms": 10001})", Fate::kBadMs},
      {R"({"client": "49.36.7.7", "region": "e\"u", "ms": 1})", Fate::kUnknownRegion},
  };
  for (const auto& [bad, fate] : cases) {
    const latency::Batch batch = must(latency::parse_batch(fmt::format(
        R"({{"samples": [{0}, {{"client": "1.2.3.4", "region": "eu", "ms": 1}}, {0}]}})", bad)));
    EXPECT_EQ(summary_of(batch.samples), "1.2.3.0 eu 1;") << bad;
    EXPECT_EQ(batch.outcome.tally[fate], 2) << bad;
    EXPECT_THAT(batch.outcome.to_json(), Not(HasSubstr("49.36.7.7")));
  }
}

TEST(SampleBatch, WhatIsNoBatchIsRefusedWithoutBeingQuoted) {
  for (const char* body : {"", "[]", "{}", "7", R"({"samples": {}})", R"({"samples": null})",
                           R"({"sample": []})", R"({"samples": [{"client": "49.36.7.7)"}) {
    const Result<latency::Batch> batch = latency::parse_batch(body);
    ASSERT_FALSE(batch) << body;
    EXPECT_THAT(batch.error().message, Not(HasSubstr("49.36.7.7")));
  }
}

TEST(SampleLog, HasLinesOfTwoKinds) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"49.36.100.77 23512", "49.36.100.0 here 23.512;"},
      {"\xef\xbb\xbf 2001:db8:1:2::3\t1000 \r", "2001:db8:1:: here 1;"},
      {"49.36.100.0 ?EU=23.5&us=140", "49.36.100.0 eu 23.5;49.36.100.0 us 140;"},
      {" \r", ""},
      {"49.36.100.0 0", "refused"},
      {"49.36.100.0 -", "refused"},
      {"49.36.100.0 23.5", "refused"},
      {"49.36.100.0 10000001", "refused"},
      {"49.36.100.0 ?", "refused"},
      {"49.36.100.0 ?23512", "refused"},
      {"49.36.100.0 ?eu=1&us=-1", "refused"},
      {"49.36.100.7 - - [31/Dec/2030] \"GET /\" 200 \"8.8.8.0 1000\"", "refused"},
  };
  for (const auto& [line, expected] : cases) {
    const auto samples = ctl::parse_sample_line(line, "here");
    EXPECT_EQ(samples ? summary_of(*samples) : "refused", expected) << line;
  }
  EXPECT_THAT(ctl::parse_sample_line("49.36.100.0 1", "").error().message, HasSubstr("--region"));
}

class FollowedLog : public ::testing::Test {
 protected:
  void append(std::string_view text, const char* suffix = "") const {
    std::ofstream(path_ + suffix, std::ios::app) << text;
  }
  static std::vector<std::string> news_in(ctl::LogFollower& log) {
    std::vector<std::string> lines;
    const auto keep = [&](std::string_view line) { lines.emplace_back(line); };
    while (must(log.read(keep)) == ctl::LogFollower::Progress::kRead) {
    }
    return lines;
  }

  TempFolder folder_;
  std::string path_ = folder_.write("log", "one\ntw");
};

TEST_F(FollowedLog, LosesNoLineToRotationOrTruncation) {
  ctl::LogFollower log = must(ctl::LogFollower::open(path_, {}));
  EXPECT_THAT(news_in(log), ElementsAre("one"));
  std::filesystem::rename(path_, path_ + ".1");
  EXPECT_THAT(news_in(log), IsEmpty());
  append("");
  EXPECT_THAT(news_in(log), IsEmpty());
  append("o\nthree", ".1");
  append("four\n");
  EXPECT_THAT(news_in(log), ElementsAre("two", "three", "four"));

  folder_.write("log", "longer than before\n");
  EXPECT_THAT(news_in(log), ElementsAre("longer than before"));
  folder_.write("log", std::string(10, '\0') + "five\n" + std::string(100'000, 'x') + "\nsix\n");
  EXPECT_THAT(news_in(log),
              ElementsAre("five", ::testing::SizeIs(ctl::LogFollower::kLongestLine), "six"));
}

TEST_F(FollowedLog, CanBeginOrStopAtItsEnd) {
  ctl::LogFollower once = must(ctl::LogFollower::open(path_, {.stop_at_end = true}));
  EXPECT_THAT(news_in(once), ElementsAre("one", "tw"));
  ctl::LogFollower late = must(ctl::LogFollower::open(path_, {.from_end = true}));
  append("o\nthree\n");
  EXPECT_THAT(news_in(late), ElementsAre("three"));
}

}  // namespace
}  // namespace gslb::test::latency_admin_tests
