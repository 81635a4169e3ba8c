#include "server/sources/aliases/schedule.h"

#include <gmock/gmock.h>
#include <ldns/ldns.h>

#include <random>

#include "base/owner.h"
#include "base/text.h"
#include "server/sources/aliases/document.h"
#include "tests/support/must.h"

namespace gslb::aliases {
namespace {

using test::must;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using News = Schedule::News;

const Question kFour{"lb.example.net", Family::kIpv4};
const Question kSix{"lb.example.net", Family::kIpv6};
constexpr Time kStart(24h * 365 * 50);

Answer answer_of(const std::string& address, Duration ttl = 60s) {
  return {{must(IpAddress::parse(address))}, ttl};
}

Schedule following(const Addresses& served) {
  Schedule schedule;
  schedule.follow(served, kStart);
  return schedule;
}

TEST(AliasSchedule, FollowsTheTtlWithinAFloorAndACeiling) {
  const std::pair<Duration, Duration> cases[] = {{0s, 1s}, {60s, 60s}, {5min, 5min}, {24h, 5min}};
  for (const auto& [ttl, interval] : cases) {
    Schedule schedule = following({{kFour, {}}});
    EXPECT_THAT(schedule.take_due(kStart), ElementsAre(kFour));
    EXPECT_EQ(schedule.next_deadline(), kNever) << "one lookup at a time";
    schedule.record(kFour, answer_of("192.0.2.1", ttl), kStart);
    EXPECT_THAT(schedule.take_due(kStart + interval - 1us), IsEmpty());
    EXPECT_THAT(schedule.take_due(kStart + interval), ElementsAre(kFour));
  }
}

TEST(AliasSchedule, FailuresBackOffAndKeepTheLastGoodSet) {
  Schedule schedule = following({{kFour, {}}});
  EXPECT_EQ(schedule.record(kFour, answer_of("192.0.2.1"), kStart), News::kNewAddresses);
  std::vector<Duration> waits;
  for (int failure = 0; failure < 7; ++failure) {
    const Time now = schedule.next_deadline();
    EXPECT_EQ(schedule.record(kFour, Error{"silence"}, now),
              failure == 0 ? News::kFailing : News::kNone);
    waits.push_back(schedule.next_deadline() - now);
  }
  EXPECT_THAT(waits, ElementsAre(1s, 2s, 4s, 8s, 16s, 30s, 30s));
  const State stale = schedule.states().at(kFour);
  EXPECT_TRUE(stale.is_stale());
  EXPECT_EQ(stale.addresses, answer_of("192.0.2.1").addresses);
  EXPECT_EQ(stale.resolved_at, kStart);

  const Time later = kStart + 1h;
  EXPECT_EQ(schedule.record(kFour, answer_of("192.0.2.1"), later), News::kRecovered);
  schedule.record(kFour, Error{"silence"}, later);
  EXPECT_EQ(schedule.next_deadline(), later + 1s);
}

TEST(AliasSchedule, NewResolversAreAskedAtOnceButNotTwice) {
  Schedule schedule = following({{kFour, {}}, {kSix, {}}});
  schedule.take_due(kStart);
  schedule.record(kFour, answer_of("192.0.2.1"), kStart);
  schedule.hasten(kStart + 1s);
  EXPECT_THAT(schedule.take_due(kStart + 1s), ElementsAre(kFour));
}

// Aliases come and go while their lookups are under way, and one in three fails.
TEST(AliasSchedule, ServesEachFamilysLastGoodSetAndNeverStopsAsking) {
  std::mt19937 random(7);
  Schedule schedule;
  Addresses served;
  Addresses last_good;
  std::vector<Question> asked;
  for (Time now = kStart; now < kStart + 1h; now += 1s) {
    const Question some{fmt::format("lb{}.example.net", random() % 3), kFamilies[random() % 2]};
    if (random() % 20 == 0 && served.erase(some) + last_good.erase(some) == 0) {
      served[some] = last_good[some] = {};
    }
    schedule.follow(served, now);
    for (const Question& question : std::exchange(asked, schedule.take_due(now))) {
      const Answer answer =
          answer_of(fmt::format("192.0.2.{}", random() % 3), std::chrono::seconds(random() % 20));
      const bool fails = random() % 3 == 0;
      schedule.record(question, fails ? Result<Answer>(Error{"silence"}) : answer, now);
      if (!fails && last_good.contains(question)) last_good[question] = answer.addresses;
    }
    for (const auto& [question, addresses] : schedule.unserved()) served.at(question) = addresses;
    ASSERT_EQ(served, last_good);

    Schedule future = schedule;
    std::set<Question> coming(asked.begin(), asked.end());
    for (const Question& question : future.take_due(now + 30s)) coming.insert(question);
    for (const auto& [question, addresses] : served) ASSERT_TRUE(coming.contains(question));
  }
}

std::vector<uint8_t> reply_with(const std::vector<std::string>& records, uint8_t rcode = 0) {
  const Owner<ldns_pkt, ldns_pkt_free> packet(ldns_pkt_new());
  ldns_pkt_set_rcode(packet.get(), rcode);
  for (const std::string& text : records) {
    ldns_rr* record = nullptr;
    CHECK(ldns_rr_new_frm_str(&record, text.c_str(), 0, nullptr, nullptr) == LDNS_STATUS_OK);
    ldns_pkt_push_rr(packet.get(), LDNS_SECTION_ANSWER, record);
  }
  uint8_t* wire = nullptr;
  size_t size = 0;
  CHECK(ldns_pkt2wire(&wire, packet.get(), &size) == LDNS_STATUS_OK);
  const Owner<uint8_t, std::free> owned(wire);
  return {wire, wire + size};
}

std::string summary_of(std::span<const uint8_t> reply) {
  const Result<Answer> answer = read_answer(kFour, reply);
  if (!answer) return answer.error().message;
  std::vector<std::string> words = answer->cnames;
  for (const IpAddress& address : answer->addresses) words.push_back(address.to_string());
  return fmt::format("{} for {}", join(words, " "), format_duration(answer->ttl));
}

TEST(AliasAnswer, TakesOnlyTheAddressesAtTheEndOfTheChain) {
  const std::string lb = "lb.example.net. ";
  const std::pair<std::vector<std::string>, std::string> cases[] = {
      {{lb + "9 A 192.0.2.2", "LB.Example.net. 9 A 192.0.2.1", lb + "9 A 192.0.2.2"},
       "192.0.2.1 192.0.2.2 for 9s"},
      {{"b.test. 50 A 192.0.2.1", "A.test. 5 CNAME b.test.", lb + "40 CNAME a.test."},
       "a.test b.test 192.0.2.1 for 5s"},
      {{lb + "2147483648 A 192.0.2.1"}, "192.0.2.1 for 0s"},
      {{}, "it has no A record"},
      {{lb + "9 AAAA 2001:db8::1", "other.test. 9 A 192.0.2.1"}, "it has no A record"},
      {{lb + "9 A \\# 0"}, "it has no A record"},
      {{lb + "9 A 0.0.0.0"}, "the resolver gave 0.0.0.0, as one does that blocks the name"},
      {{lb + "9 A 224.0.0.1"}, "the resolver gave 224.0.0.1, which no client can reach"},
      {{lb + "9 A 169.254.7.7", lb + "9 A 192.0.2.1"}, "192.0.2.1 for 9s"},
      {{lb + "9 CNAME a.test.", "a.test. 9 CNAME " + lb}, "it leads through more than 16 CNAMEs"},
  };
  for (const auto& [records, want] : cases) EXPECT_EQ(summary_of(reply_with(records)), want);
  EXPECT_EQ(summary_of(reply_with({}, LDNS_RCODE_NXDOMAIN)), "the name does not exist");

  const std::vector<uint8_t> whole = reply_with({lb + "9 A 192.0.2.1"});
  for (size_t size = 1; size < whole.size(); ++size) {
    EXPECT_FALSE(read_answer(kFour, std::span(whole).first(size))) << size;
  }
}

TEST(AliasDocument, HoldsTheLastGoodSetsAndTheirDates) {
  Schedule schedule = following({{kFour, {}}, {kSix, {}}, {{"never.example.net"}, {}}});
  schedule.record(kFour, answer_of("192.0.2.1"), kStart + 1s);
  schedule.record(kSix, answer_of("2001:db8::1"), kStart + 2s);
  const States stored = must(read_document(write_document(schedule.states())));
  ASSERT_EQ(stored.size(), 2);

  Schedule next =
      following({{kFour, stored.at(kFour).addresses}, {kSix, stored.at(kSix).addresses}});
  next.recall(stored);
  EXPECT_EQ(next.states().at(kFour).addresses, answer_of("192.0.2.1").addresses);
  EXPECT_EQ(next.states().at(kSix).addresses, answer_of("2001:db8::1").addresses);
  EXPECT_EQ(next.states().at(kSix).resolved_at, kStart + 2s);
}

TEST(AliasDocument, ReadsItsFirstVersionAndNothingElse) {
  const auto document = [](int version, const char* addresses) {
    return fmt::format(R"({{"version": {}, "aliases": [{{"host": "lb.example.net", "more": 1,
        "addresses": {}, "resolved_at": 1700000000000000}}]}})",
                       version, addresses);
  };
  EXPECT_EQ(must(read_document(document(1, R"(["192.0.2.1"])"))).at(kFour).addresses.size(), 1);
  EXPECT_THAT(must(read_document("")), IsEmpty());
  EXPECT_THAT(read_document(document(2, R"(["192.0.2.1"])")).error().message,
              HasSubstr("later release"));
  for (const char* damaged : {"[]", "7", R"(["192.0.2"])", R"(["192.0.2.1", "::1"])", "["}) {
    EXPECT_FALSE(read_document(document(1, damaged))) << damaged;
  }
}

}  // namespace
}  // namespace gslb::aliases
