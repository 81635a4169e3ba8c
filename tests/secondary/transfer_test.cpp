#include <gmock/gmock.h>

#include <set>

#include "base/text.h"
#include "server/sources/config/configuration.h"
#include "server/sources/secondary/install.h"
#include "server/sources/secondary/soa.h"
#include "server/sources/secondary/transfer_reader.h"
#include "tests/secondary/messages.h"
#include "tests/support/must.h"
#include "tests/support/temp_folder.h"

namespace gslb::test::secondary_tests {
namespace {

using secondary::Copy;
using ::testing::HasSubstr;
using CopyState = zones::Replica::State;

zones::Name name_of(std::string_view text) { return must(zones::Name::parse(text)); }

// Each record is in a message of its own.
Result<Copy> transferred(const Lines& lines, const Copy& base = nullptr) {
  secondary::TransferReader reader(name_of("example.org."), base, 8);
  for (const std::string& line : lines) {
    const Status read = reader.read(zones::to_bytes(reply_of({line})));
    if (!read) return read.error();
  }
  if (!reader.is_complete()) return failure("incomplete");
  return reader.finish();
}

Copy copy_with(Lines lines, uint32_t serial = 1) {
  lines.insert(lines.begin(), {soa(serial), "@ NS ns.example.net."});
  lines.push_back(soa(serial));
  return must(transferred(lines));
}

std::set<std::string> records_of(const zones::Zone& zone) {
  std::set<std::string> records;
  zone.for_each_record([&](const zones::Record& record) {
    records.insert(fmt::format("{} {} {} {}", record.owner.to_string(), to_string(record.type),
                               record.ttl, zones::to_chars(record.rdata)));
  });
  return records;
}

TEST(TransferIn, DifferencesGiveWhatTheWholeZoneWould) {
  const Copy base = copy_with({"a A 10.0.0.1", "a A 10.0.0.2", "b.c MX 1 a"}, UINT32_MAX);
  const Lines after{"a 5 A 10.0.0.2", "d CNAME a"};
  const Copy whole = copy_with(after, 2);
  const Lines differences{soa(2),    soa(UINT32_MAX),  "A A 10.0.0.1", "b.c MX 1 A", soa(1),
                          "d TXT x", "x.net. TXT x",   soa(1),         "d TXT x",    "a A 10.0.0.2",
                          soa(2),    "a 5 A 10.0.0.2", "d CNAME a",    soa(2)};
  const Copy edited = must(transferred(differences, base));
  EXPECT_EQ(records_of(*edited), records_of(*whole));
  EXPECT_FALSE(edited->find(name_of("c.example.org.")));

  const Lines in_full{soa(2), "@ NS ns.example.net.", after[0], after[1], soa(2)};
  EXPECT_EQ(records_of(*must(transferred(in_full, base))), records_of(*whole));
}

TEST(TransferIn, RefusesWhatIsBroken) {
  const Copy base = copy_with({"a A 10.0.0.1"});
  const std::string ns = "@ NS ns";
  const struct {
    std::string_view error;
    Lines lines;
  } cases[] = {
      {"does not begin", {ns}},
      {"incomplete", {soa(2), ns}},
      {"not newer", {soa(1)}},
      {"ends with 3", {soa(2), ns, soa(3)}},
      {"follow the closing", {soa(2), ns, soa(2), ns}},
      {"no NS record", {soa(2), soa(2)}},
      {"SOA record of a.example.org.", {soa(2), "a SOA ns admin 2 1 1 1 1"}},
      {"malformed", {soa(2), "a 60 CH TXT x"}},
      {"signed at its primary", {soa(2), "a NSEC b A"}},
      {"CNAME and other data", {soa(2), ns, "a CNAME b", "a TXT x", soa(2)}},
      {"max_records", {soa(2), ns, ns, ns, ns, ns, ns, ns, ns}},
      {"that we lack", {soa(2), soa(1), "a A 10.0.0.9"}},
      {"do not follow", {soa(4), soa(1), soa(2), soa(3)}},
      {"CNAME and other data", {soa(2), soa(1), soa(2), "a CNAME b", soa(2)}},
  };
  for (const auto& [error, lines] : cases) {
    const Result<Copy> copy = transferred(lines, base);
    EXPECT_THAT(copy ? "taken" : copy.error().message, HasSubstr(error));
  }
}

TEST(TransferIn, TimersAreBoundedAndAZoneThatIsDownIsRetriedSoon) {
  const auto timed = [](std::string_view timers) {
    return must(transferred({soa(1, timers), "@ NS ns", soa(1, timers)}));
  };
  EXPECT_EQ(secondary::timers_of(*timed("0 0 0")).expire, 3s);
  const Copy copy = timed("7200 600 86400");
  EXPECT_EQ(secondary::wait_after(0, {copy, CopyState::kCurrent}), 2h);
  EXPECT_EQ(secondary::wait_after(5, {copy, CopyState::kCurrent}), 10min);
  EXPECT_EQ(secondary::wait_after(1, {copy, CopyState::kAwaited}), 1s);
  EXPECT_EQ(secondary::wait_after(99, {copy, CopyState::kExpired}), 1min);
}

TEST(CopyFile, IsReadBackWholeOrNotAtAll) {
  const Copy copy = copy_with({"a A 10.0.0.1", "*.b TXT x"});
  const std::string bytes = secondary::encode_copy(*copy);
  const zones::NameView origin = copy->origin();
  EXPECT_EQ(records_of(*must(secondary::decode_copy(bytes, origin))), records_of(*copy));
  EXPECT_FALSE(secondary::decode_copy(bytes, name_of("example.com.")));
  for (size_t at = 0; at < bytes.size(); ++at) {
    std::string damaged = bytes;
    damaged[at] ^= 1;
    EXPECT_FALSE(secondary::decode_copy(damaged, origin)) << at;
    EXPECT_FALSE(secondary::decode_copy(bytes.substr(0, at), origin)) << at;
  }
  EXPECT_NE(secondary::copy_name("0/26.example"), secondary::copy_name("0_26.example"));
}

class SecondaryCatalog : public ::testing::Test {
 protected:
  static constexpr const char* kService =
      "regions: {r: {}}\nservices:\n  www.example.org:\n"
      "    {policy: failover, endpoints: [{region: r, addresses: 127.0.0.9}]}\n";

  // Its messages.
  std::string load(const std::string& zone, const std::string& rest = "", Time now = wall_now()) {
    const std::string path = folder_.write(
        "gslbd.yaml", fmt::format("state_dir: .\nzones: {{example.org: {}}}\n{}", zone, rest));
    Diagnostics diagnostics;
    auto next = config::load_configuration(path, diagnostics, served_ ? &*served_ : nullptr, now);
    if (next) served_ = std::move(next);
    return diagnostics.to_string();
  }
  Status install(const Copy& copy) {
    std::array arrivals{secondary::Arrival{name_of("example.org."), {copy}}};
    served_->set_catalog(secondary::install(served_->catalog, arrivals));
    return arrivals[0].outcome;
  }
  [[nodiscard]] const zones::Zone& zone() const { return *served_->catalog->zones.all().front(); }
  [[nodiscard]] std::string types_at_www() const {
    std::vector<std::string> types;
    for (const zones::RRset set : zone().find(name_of("www.example.org."))->rrsets()) {
      types.push_back((set.is_steered() ? "steered " : "") + to_string(set.type));
    }
    return join(types, ", ");
  }

  const std::string primaries_ = "{primaries: 127.0.0.2}";
  TempFolder folder_;
  std::optional<config::Configuration> served_;
};

TEST_F(SecondaryCatalog, AServiceHidesAddressRecordsUntilItGoes) {
  ASSERT_EQ(load(primaries_, kService), "");
  EXPECT_FALSE(zone().can_answer());
  must(install(copy_with({"www CNAME elsewhere.example."})));
  EXPECT_EQ(types_at_www(), "steered A");
  must(install(copy_with({"www A 10.0.0.1", "www AAAA ::1", "www TXT x"}, 2)));
  EXPECT_EQ(types_at_www(), "steered A, TXT");

  const Status delegated = install(copy_with({"www NS ns.example.net."}, 3));
  EXPECT_THAT(delegated ? "" : delegated.error().message, HasSubstr("is delegated away"));
  EXPECT_EQ(secondary::serial_of(zone()), 2U);

  Diagnostics diagnostics;
  const model::ChangeSet removal{.source = served_->catalog->model->services[0].source,
                                 .removed_services = {"www.example.org"}};
  served_->set_catalog(query::apply_changes(*served_->catalog, removal, diagnostics));
  EXPECT_EQ(types_at_www(), "A, TXT, AAAA");
  ASSERT_EQ(load(primaries_, kService), "");
  EXPECT_EQ(types_at_www(), "steered A, TXT");

  const model::ChangeSet record{
      .records = {{name_of("www.example.org."), zones::RecordType::kTxt}}};
  EXPECT_EQ(query::apply_changes(*served_->catalog, record, diagnostics), nullptr);
  EXPECT_THAT(diagnostics.to_string(), HasSubstr("change its records at its primary"));
}

TEST_F(SecondaryCatalog, BeginsFromTheDiskOrFromWhatWasServed) {
  const std::string file = secondary::copy_name("example.org");
  must(secondary::write_copy(folder_.path(file), *copy_with({})));
  for (const auto& [age, state] :
       {std::pair{23h, CopyState::kCurrent}, {25h, CopyState::kExpired}}) {
    served_.reset();
    ASSERT_EQ(load(primaries_, "", wall_now() + age), "");
    EXPECT_EQ(zone().replica().state, state);
  }
  served_.reset();
  folder_.write(file, "gslbd zone copy 2\n");
  EXPECT_THAT(load(primaries_), HasSubstr("not in a format that is known"));
  EXPECT_EQ(zone().replica().state, CopyState::kAwaited);

  ASSERT_EQ(load("{nameservers: ns.example.net}", kService), "");
  ASSERT_EQ(load(primaries_, kService), "");
  EXPECT_EQ(zone().replica().state, CopyState::kInherited);
  EXPECT_EQ(types_at_www(), "steered A");
}

TEST_F(SecondaryCatalog, DoesNotTakeOverAZoneWithAliasLines) {
  folder_.write(
      "zone", "$TTL 60\n@ SOA ns h 1 1h 1h 1w 60\n@ NS ns.example.net.\n@ ALIAS lb.example.net.\n");
  ASSERT_EQ(load("{file: zone}"), "");
  EXPECT_THAT(load(primaries_), HasSubstr("would lose its ALIAS lines"));
}

TEST_F(SecondaryCatalog, NamesEachMistake) {
  for (const auto& [keys, message] : std::vector<std::pair<std::string, std::string>>{
           {"{primaries: 127.0.0.2, nameservers: ns.example.net}", "cannot stand beside primaries"},
           {"{primaries: [127.0.0.2, '127.0.0.2:53']}", "127.0.0.2:53"},
           {"{primaries: 0.0.0.0}", "needs the address of one server"},
           {"{primaries: {address: 127.0.0.2, key: k}}", "has no key \"k\""},
           {"{nameservers: ns.example.net, max_records: 9}", "no effect without primaries"}}) {
    EXPECT_THAT(load(keys), HasSubstr(message));
  }
}

}  // namespace
}  // namespace gslb::test::secondary_tests
