#include "tools/ctl/sample_csv.h"

#include <gmock/gmock.h>

#include "base/text.h"
#include "tests/support/must.h"

namespace gslb::test::latency_admin_tests {
namespace {

using ::testing::HasSubstr;

const std::vector<std::string> kCsvRegions{"east", "west"};

// The milliseconds of each sample, and then the place of each bad row.
std::string reading_of(const std::string& text) {
  const ctl::SampleFile file = must(ctl::read_sample_csv(text, "s", kCsvRegions));
  std::vector<std::string> words;
  words.reserve(file.samples.size() + file.first_bad_rows.size());
  for (const geo::LatencySample& sample : file.samples) words.push_back(fmt::to_string(sample.ms));
  for (const std::string& row : file.first_bad_rows) words.push_back(row.substr(0, row.find(": ")));
  return join(words, " ");
}

TEST(SampleCsv, ReadsWhatSpreadsheetsSave) {
  for (const std::string_view text : {
           "time,client,region,ms\n1896091200,49.36.100.7,west,1023.5",
           "row,time,client,region,ms\n#17,2030-01-31 12:00,49.36.100.7,west,1023.5",
           "\xef\xbb\xbf\"Time\",\"Client\",\"Region\",\"MS\"\r\n\r\n"
           "\"2030-01-31T13:00:00+01:00\", \"49.36.100.0/24\" ,West,\"1,023.5\"\r\n,,,\r\n",
           "Export of today\rsep=;\rms;note;region;client;time\r"
           "1.023,5;\"a;\r\n\"\"b\"\"\";west;49.36.100.7;2030-01-31 12:00:00;\r",
           "time\tclient\tregion\tms\n# A comment\nclient\ttime\tregion\tms\n"
           "49.36.100.7\t1896091200.0\twest\xc2\xa0\t1023.5 ms\n",
       }) {
    SCOPED_TRACE(text);
    const ctl::SampleFile file = must(ctl::read_sample_csv(text, "s.csv", kCsvRegions));
    EXPECT_EQ(file.bad_rows, 0U);
    ASSERT_EQ(file.samples.size(), 1U);
    const auto& [time, client, region, ms] = file.samples[0];
    EXPECT_EQ(std::tuple(time, client.to_string(), region, ms),
              std::tuple(Time(1'896'091'200s), "49.36.100.0", 1, 1023.5));
  }
}

TEST(SampleCsv, CountsAndNamesBadRowsAndReadsOn) {
  const struct {
    const char *row, *message;
  } cases[] = {
      {"yesterday,1.1.1.1,west,5", "is not a time"},
      {"1896091200000,1.1.1.1,west,5", "milliseconds"},
      {"1.9E+09,1.1.1.1,west,5", "rounded"},
      {"47514.5,1.1.1.1,west,5", "count of days"},
      {"#N/A,1.1.1.1,west,5", "is not a time"},
      {"31.01.2030,1.1.1.1,west,5", "is not a time"},
      {"60,1.1.0.0/16,west,5", "not a client's address"},
      {"60,0.0.0.0,west,5", "not a client's address"},
      {"60,1.1.1.1,north,5", "no region \"north\""},
      {"60,1.1.1.1,west,NaN", "not milliseconds"},
      {"60,1.1.1.1,west,\"1,234\"", "could be for thousands"},
      {"60,1.1.1.1,west,23,5", "5 values"},
      {"60,\"1.1.1.1,west,5", "opens a quote"},
      {"60,1.1.1.1,west", "no ms"},
  };
  std::string all = "time,client,region,ms\n";
  for (const auto& [row, message] : cases) {
    const ctl::SampleFile file = must(
        ctl::read_sample_csv(fmt::format("time,client,region,ms\n{}\n60,1.1.1.1,\"west\",5\n", row),
                             "s.csv", kCsvRegions));
    EXPECT_EQ(file.samples.size(), 1U) << row;
    ASSERT_EQ(file.first_bad_rows.size(), 1U) << row;
    EXPECT_THAT(file.first_bad_rows[0], ::testing::AllOf(HasSubstr("s.csv:2"), HasSubstr(message)));
    all += fmt::format("{}\n", row);
  }
  const ctl::SampleFile file = must(ctl::read_sample_csv(all, "s.csv", kCsvRegions));
  EXPECT_EQ(file.bad_rows, std::size(cases));
  EXPECT_EQ(file.first_bad_rows.size(), ctl::SampleFile::kMostNamed);
  EXPECT_THAT(ctl::read_sample_csv("60,1.1.1.1,west,5", "s.csv", kCsvRegions).error().message,
              HasSubstr("needs a header"));
  all.append(ctl::SampleFile::kMaxLineBytes + 1, ',');
  EXPECT_THAT(ctl::read_sample_csv(all, "s.csv", kCsvRegions).error().message,
              HasSubstr("the line is over 1 MiB"));
}

TEST(SampleCsv, TellsThousandsFromAFractionByTheRestOfTheColumnOrNotAtAll) {
  const struct {
    char separator;
    const char *column, *reading;
  } cases[] = {
      {',', "23.512 1.234 80", "23.512 1.234 80"},
      {',', "1.234 23,5", "23.5 s:2"},
      {',', "1,234 23.5 1,234.5", "1234 23.5 1234.5"},
      {';', "1.234 23,5 1.234,5", "1234 23.5 1234.5"},
      {';', "1,234 23,5 80", "1.234 23.5 80"},
      {';', "1.234 23.5 80", "1.234 23.5 80"},
      {';', "1.234 23.512", "1.234 23.512"},
      {'\t', "1,234 0,512 80", "1.234 0.512 80"},
      {'\t', "1.234 80", "80 s:2"},
      {'\t', "96.123 -1 5000", "96.123 5000 s:3"},
      {';', "1,234 1.234 2,5 3.5", "2.5 3.5 s:2 s:3"},
      {';', "1.2.3 1,2.5 80", "80 s:2 s:3"},
  };
  for (const auto& [separator, column, reading] : cases) {
    std::string text = fmt::format("time{0}client{0}region{0}ms\n", separator);
    for (const std::string_view ms : split(column, ' ')) {
      text += fmt::format("60{0}1.1.1.1{0}west{0}\"{1}\"\n", separator, ms);
    }
    EXPECT_EQ(reading_of(text), reading) << text;
  }
}

TEST(SampleCsv, AStrayQuoteCostsOnlyItsOwnLineAndIsNamed) {
  const std::pair<const char*, const char*> cases[] = {
      {"60,1.1.1.1,\"a\nb, c\",west,1\n60,1.1.1.1,5\" disk,west,2\nx", "1 2 s:5"},
      {"60,1.1.1.1,\"a,west,1\n60,1.1.1.1,b\",west,2\n", "2 s:2"},
      {"60,1.1.1.1,\"a,west,1\n60,1.1.1.1,,west,2\n60,1.1.1.1,b\",west,3\n", "2 3 s:2"},
      {"\"60\",\"1.1\n\"60\",\"1.1.1.1\",\"\",\"west\",\"2\"\n", "2 s:2"},
      {"\"\n60,1.1.1.1,,west,2\n60,1.1.1.1,,west,\"3", "2 s:2 s:4"},
  };
  for (const auto& [rows, reading] : cases) {
    EXPECT_EQ(reading_of(std::string("time,client,note,region,ms\n") + rows), reading) << rows;
  }
}

}  // namespace
}  // namespace gslb::test::latency_admin_tests
