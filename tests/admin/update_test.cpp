#include <gmock/gmock.h>

#include "base/text.h"
#include "server/sources/api/update_plan.h"
#include "tests/admin/written_site.h"
#include "tests/support/dns_message.h"
#include "zones/wire/rdata.h"

namespace gslb::test::admin_tests {
namespace {

using query::Rcode;
using RecordLines = std::vector<std::string>;

SiteFiles updatable_files(const std::string& grants = "{key: k}") {
  return {.zones = fmt::format("a.test: {{file: a.zone, updates: [{}]}}, "
                               "sub.a.test: {{nameservers: ns.c.test}}",
                               grants),
          .services = "file.a.test: {pool: filed}, '*.any.a.test': {pool: filed}",
          .records = "mail A 10.0.0.25\nsub NS ns.c.test.",
          .rest = "tsig_keys: {k: {secret_file: tsig.key}}"};
}

Rcode send_update(WrittenSite& site, const RecordLines& changes,
                  const RecordLines& prerequisites = {}) {
  const std::string message = encode_update("a.test", prerequisites, changes);
  Rcode rcode = Rcode::kRefused;
  const api::Outcome outcome = site.decide({.plan = [&](const api::Present& present) -> api::Plan {
    const api::UpdatePlan plan =
        api::plan_update(zones::to_bytes(message), site.settings().zones[0].updates, present);
    if (const auto* edits = std::get_if<std::vector<api::Edit>>(&plan)) return *edits;
    rcode = std::get<api::UpdateRefusal>(plan).rcode;
    return api::Refusal();
  }});
  return std::holds_alternative<api::Accepted>(outcome) ? Rcode::kNoError : rcode;
}

// As in "x/TXT "a" "b"; y/A 10.0.0.1".
std::string updated_records(const WrittenSite& site) {
  std::set<std::string> sets;
  const nlohmann::json served = site.served();
  for (const store::Object& object : site.standing().objects.all(store::ObjectKind::kRecords)) {
    const auto data = served.at(object.name).at("data").get<RecordLines>();
    sets.insert(std::string(object.name).erase(object.name.find(".a.test"), 7) + " " +
                join(data, " "));
  }
  return join(RecordLines(sets.begin(), sets.end()), "; ");
}

uint32_t serial_of(const WrittenSite& site, size_t zone = 0) {
  return zones::soa_numbers(site.catalog().zones.all()[zone]->negative_soa().rdatas.front()).serial;
}

TEST(Update, IsMadeWhollyOrNotAtAll) {
  const std::string before = R"(x/TXT "a" "b")";
  const std::string add = "y 60 IN A 10.0.0.1";
  const std::string added = before + "; y/A 10.0.0.1";
  const struct {
    RecordLines prerequisites, changes;
    Rcode rcode;
    std::string after;
  } cases[] = {
      {{}, {"X 60 IN TXT c", "x 0 NONE TXT a"}, Rcode::kNoError, R"(x/TXT "b" "c")"},
      {{}, {R"(x 0 ANY TXT \# 0)", "x 60 IN TXT c"}, Rcode::kNoError, R"(x/TXT "c")"},
      {{}, {add, R"(x 0 ANY ANY \# 0)"}, Rcode::kNoError, "y/A 10.0.0.1"},
      {{}, {"x 60 IN CNAME y", "x 60 IN TXT a"}, Rcode::kNoError, before},
      {{},
       {"y 9 IN CNAME p", "y 9 IN CNAME q", add},
       Rcode::kNoError,
       before + "; y/CNAME q.a.test."},
      {{}, {R"(x 60 IN TXT "\255;\"")"}, Rcode::kNoError, before + R"( "\255;\"")"},
      {{}, {R"(@ 0 ANY ANY \# 0)", "@ 0 NONE NS ns.c.test."}, Rcode::kNoError, before},
      {{}, {"file 60 IN TXT a"}, Rcode::kNoError, R"(file/TXT "a"; )" + before},
      {{}, {"own.any 60 IN A 10.0.0.1"}, Rcode::kNoError, "own.any/A 10.0.0.1; " + before},
      {{"x 0 IN TXT b", "x 0 IN TXT a", R"(file 0 ANY A \# 0)"}, {add}, Rcode::kNoError, added},
      {{R"(any 0 NONE ANY \# 0)", R"(x 0 NONE A \# 0)"}, {add}, Rcode::kNoError, added},
      {{"x 0 IN TXT a"}, {add}, Rcode::kNxRrset, before},
      {{R"(x 0 ANY A \# 0)"}, {add}, Rcode::kNxRrset, before},
      {{R"(x 0 NONE TXT \# 0)"}, {add}, Rcode::kYxRrset, before},
      {{R"(z.any 0 ANY ANY \# 0)"}, {add}, Rcode::kNxDomain, before},
      {{R"(file 0 NONE ANY \# 0)"}, {add}, Rcode::kYxDomain, before},
      {{"x 1 IN TXT a"}, {add}, Rcode::kFormErr, before},
      {{}, {add, R"(x 60 IN A \# 0)"}, Rcode::kFormErr, before},
      {{}, {add, "x 60 CH TXT a"}, Rcode::kFormErr, before},
      {{}, {add, "x.b.test. 60 IN TXT a"}, Rcode::kNotZone, before},
      {{}, {add, "x.sub 60 IN TXT a"}, Rcode::kNotZone, before},
      {{}, {add, "mail 60 IN A 10.0.0.2"}, Rcode::kRefused, before},
      {{}, {add, R"(mail 0 ANY ANY \# 0)"}, Rcode::kRefused, before},
      {{}, {add, "file 60 IN AAAA ::1"}, Rcode::kRefused, before},
      {{}, {add, R"(file 0 ANY A \# 0)"}, Rcode::kRefused, before},
      {{}, {add, "any 60 IN NS ns.c.test."}, Rcode::kRefused, before},
      {{}, {add, "app.any 60 IN TXT a"}, Rcode::kRefused, before},
      {{}, {add, "_dmarc.app.any 60 IN TXT a"}, Rcode::kRefused, before},
      {{}, {add, R"(z 60 IN TXT \# 0)"}, Rcode::kRefused, before},
  };
  WrittenSite site(updatable_files());
  for (const auto& [prerequisites, changes, rcode, after] : cases) {
    SCOPED_TRACE(join(prerequisites, ", ") + " => " + join(changes, ", "));
    site.call("POST /v1/changes", R"({"prune": ["records"], "records":
                                      {"x.a.test": {"TXT": {"ttl": 60, "data": ["a", "b"]}}}})");
    const uint32_t serial = serial_of(site);
    EXPECT_EQ(send_update(site, changes, prerequisites), rcode);
    EXPECT_EQ(updated_records(site), after);
    EXPECT_EQ(serial_of(site), serial + (after == before ? 0 : 1));
  }
}

TEST(Update, KeepsWithinItsGrants) {
  WrittenSite site(updatable_files(
      "{key: k, names: '_acme-challenge.*', types: TXT}, {key: K., names: y.a.test, types: A}"));
  site.call("PUT /v1/zones/a.test/records/y/TXT", R"({"data": ["a"]})");
  for (const auto& [change, rcode] : std::initializer_list<std::pair<const char*, Rcode>>{
           {"_acme-challenge 60 IN TXT a", Rcode::kNoError},
           {"_acme-challenge.p.q 60 IN TXT a", Rcode::kNoError},
           {R"(_acme-challenge 0 ANY ANY \# 0)", Rcode::kNoError},
           {"y 60 IN A 10.0.0.1", Rcode::kNoError},
           {"_acme-challenge 60 IN A 10.0.0.1", Rcode::kRefused},
           {R"(_acme-challenge\.p 60 IN TXT a)", Rcode::kRefused},
           {"y 0 NONE TXT absent", Rcode::kRefused},
           {R"(y 0 ANY ANY \# 0)", Rcode::kRefused}}) {
    EXPECT_EQ(send_update(site, {change}), rcode) << change;
  }
  EXPECT_THAT(site.reload(updatable_files("{key: j}")), testing::HasSubstr("has no key \"j\""));
  EXPECT_THAT(site.reload(updatable_files("{key: k, names: www}")),
              testing::HasSubstr("as in www.a.test"));
  EXPECT_EQ(site.reload(updatable_files("")), "");
  EXPECT_EQ(send_update(site, {"y 60 IN A 10.0.0.2"}), Rcode::kRefused);
}

TEST(Update, AChallengeLeavesAWildcardItsNames) {
  WrittenSite site(updatable_files());
  const auto is_covered = [&](const std::string& label) {
    const zones::Name name = *zones::Name::parse(label + ".any.a.test");
    const zones::Match match = site.catalog().zones.find(name)->match(name);
    return match.kind == zones::Match::Kind::kWildcard && match.node.has_service();
  };
  ASSERT_EQ(send_update(site, {"_acme-challenge.p.q.any 60 IN TXT a"}), Rcode::kNoError);
  ASSERT_EQ(send_update(site, {"_acme-challenge.r.q.any 60 IN CNAME x"}), Rcode::kNoError);
  for (const char* label : {"q", "p.q", "r.q", "s.q", "www.p.q"}) EXPECT_TRUE(is_covered(label));
  EXPECT_FALSE(is_covered("_acme-challenge.p.q"));

  // Any other record has the effect that RFC 4592 gives it, for as long as it is there.
  site.call("PUT /v1/zones/a.test/records/r.q.any/TXT?force=true", R"({"data": ["a"]})");
  for (const char* label : {"q", "p.q", "r.q"}) EXPECT_FALSE(is_covered(label));
  site.call("DELETE /v1/zones/a.test/records/r.q.any/TXT");
  EXPECT_TRUE(is_covered("p.q"));
}

TEST(Serial, RisesWithEachRevisionOfRecordsAndNeverFalls) {
  SiteFiles files = updatable_files();
  WrittenSite site(files);
  const std::string path = "/v1/zones/a.test/records/x/TXT";
  EXPECT_EQ(site.call("PUT " + path, R"({"data": ["a"]})").body.at("changes").size(), 1);
  site.call("PUT " + path + "?dry_run=true", R"({"data": ["b"]})");
  EXPECT_EQ(serial_of(site), 2);
  site.call("DELETE " + path);
  site.call("POST /v1/rollback", R"({"revision": 1})");
  site.call("POST /v1/rollback", R"({"revision": 0})");
  EXPECT_EQ(serial_of(site), 5);

  EXPECT_EQ(site.reload(files), "");
  EXPECT_EQ(serial_of(site), 5);
  files.records += "\nnew A 10.0.0.9";
  EXPECT_EQ(site.reload(files), "");
  EXPECT_EQ(serial_of(site), 5);
  EXPECT_EQ(site.restart(files), "");
  EXPECT_EQ(serial_of(site), 5);
  EXPECT_EQ(serial_of(site, 1), 1);

  WrittenSite other(files);
  other.follow(site.standing().objects);
  EXPECT_EQ(serial_of(other), 5);
  EXPECT_EQ(site.reload({.zones = "b.test: {nameservers: ns.c.test}", .services = ""}), "");
}

}  // namespace
}  // namespace gslb::test::admin_tests
