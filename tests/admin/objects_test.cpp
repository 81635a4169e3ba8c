// Services, pools and records by API, from the request to the catalog.

#include <gmock/gmock.h>

#include "tests/admin/written_site.h"
#include "tests/support/must.h"

namespace gslb::test::admin_tests {
namespace {

using nlohmann::json;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr const char* kPutWww = "PUT /v1/services/www.a.test";
constexpr const char* kPutText = "PUT /v1/zones/a.test/records/note/TXT";
constexpr const char* kPostChanges = "POST /v1/changes";

// `more` is empty, or keys that end with a comma.
std::string one_endpoint(const std::string& more = {},
                         const std::string& endpoint = R"("addresses": "10.1.0.1")") {
  return fmt::format(R"({{{} "policy": "failover", "endpoints": [{{"region": "west", {}}}]}})",
                     more, endpoint);
}

TEST(Objects, AreCreatedReplacedAndRemovedUnderConditions) {
  WrittenSite site;
  const json at_first = site.served();
  const std::string slower = one_endpoint(R"("ttl": 60,)");
  const struct {
    std::string request, body;
    admin::Request::Values headers;
    int status, revision;
    std::string etag;
  } steps[] = {
      {kPutWww, one_endpoint(), {{"if-match", "*"}}, 412, 0},
      {"PUT /v1/services/WWW.A.test.", one_endpoint(), {{"if-none-match", "*"}}, 201, 1, R"("1")"},
      {kPutWww, slower, {{"if-none-match", "*"}}, 412, 1},
      {kPutWww, one_endpoint(), {}, 200, 1, R"("1")"},
      {kPutText, R"({"data": "hello"})", {}, 201, 2, R"("2")"},
      {kPutWww, slower, {{"if-match", R"("2")"}}, 412, 2},
      {kPutWww, slower, {{"if-match", R"(W/"1")"}}, 412, 2},
      {kPutWww, slower, {{"if-match", ""}}, 412, 2},
      {kPutWww, slower, {{"if-match", R"("9", "1")"}, {"idempotency-key", "k"}}, 200, 3, R"("3")"},
      {kPutWww, one_endpoint(), {{"if-match", "3"}}, 200, 4, R"("4")"},
      {kPutWww, slower, {{"if-match", R"("9", "1")"}, {"idempotency-key", "k"}}, 200, 4, R"("3")"},
      {kPutWww, slower, {{"idempotency-key", "k"}}, 422, 4},
      {"GET /v1/services/www.a.test", "", {}, 200, 4, R"("4")"},
      {"DELETE /v1/services/www.a.test?dry_run=true", "", {}, 200, 4},
      {kPostChanges, R"({"prune": ["records"]})", {{"if-match", "3"}}, 412, 4},
      {kPostChanges, R"({"if_match": {"services/www.a.test": 3}})", {}, 412, 4},
      {"POST /v1/rollback", R"({"revision": 0})", {{"if-match", "3"}}, 412, 4},
      {"DELETE /v1/services/www.a.test", "", {{"if-match", R"("4")"}}, 200, 5},
      {"DELETE /v1/services/www.a.test", "", {}, 404, 5},
      {"DELETE /v1/zones/A.test./records/note.a.test/txt", "", {}, 200, 6},
  };
  for (const auto& [request, body, headers, status, revision, etag] : steps) {
    const SiteReply reply = site.call(request, body, headers);
    SCOPED_TRACE(fmt::format("step for revision {}: {} {}", revision, request, reply.body.dump()));
    EXPECT_EQ(reply.status, status);
    EXPECT_EQ(site.standing().objects.revision, revision);
    EXPECT_EQ(reply.etag, etag);
  }
  EXPECT_EQ(site.served(), at_first);
}

TEST(Objects, ThatAreRefusedSayWhyAndChangeNothing) {
  WrittenSite site({.rest = "api: {targets: {networks: 10.0.0.0/8, hosts: '*.lb.test'}}"});
  ASSERT_EQ(site.call(kPostChanges, fmt::format(R"({{"pools": {{"web": {}}},
      "services": {{"user.a.test": {{"pool": "web"}}}}}})",
                                                one_endpoint()))
                .status,
            200);
  const json before = site.served();
  const auto probed = [](const char* probe) {
    return one_endpoint(fmt::format(R"("probe": {},)", probe));
  };
  const auto aimed = [](const char* endpoint) { return one_endpoint(R"("probe": {},)", endpoint); };
  const struct {
    std::string request, body;
    int status;
    std::string error;
  } cases[] = {
      {kPutWww, "", 400, "not JSON"},
      {kPutWww, "{\"ttl\": \"\xff\"}", 400, "not JSON in UTF-8"},
      {kPutWww, R"({"ttl": 1, "ttl": 2})", 400, "\"ttl\" is given twice"},
      {kPutWww, std::string(200'000, '['), 400, "nested more than 64 deep"},
      {kPutWww, "[]", 422, "services.www.a.test: expected keys with values, not a list"},
      {kPutWww, "null", 422, "\"endpoints\" is required"},
      {kPutWww, probed(R"({"intervall": 1})"), 422,
       R"(services.www.a.test.probe: unknown key "intervall"; did you mean "interval"?)"},
      {kPutWww, R"({"endpoints": {"region": "wets", "addresses": "10.0.0.1"}})", 422,
       R"(unknown region "wets"; did you mean "west"?)"},
      {kPutWww, R"({"pool": "webb"})", 422,
       R"(www.a.test.pool: unknown pool "webb"; did you mean)"},
      {"PUT /v1/services/www.c.test", one_endpoint(), 422, "is outside every zone"},
      {"PUT /v1/services/a..test", one_endpoint(), 422, "it has an empty label"},
      {"PUT /v1/services/mail.a.test", one_endpoint(), 422, "mail.a.test"},
      {"PUT /v1/services/www.a.test?dry_run=yes", one_endpoint(), 400, "must be true or false"},
      {"PUT /v1/pools/web", R"({"endpoints": {"pool": "web"}})", 422, "pools contain each other"},
      {"DELETE /v1/pools/web", "", 422, "is still used by user.a.test"},

      {"PUT /v1/services/file.a.test", one_endpoint(), 409, "belongs to the configuration file"},
      {"DELETE /v1/pools/filed", "", 409, "belongs to the configuration file"},
      {"POST /v1/pools/filed/weights", R"({"weights": {"east": 2}})", 409, "belongs to"},
      {"PUT /v1/zones/a.test/records/mail/A", R"({"data": "10.0.0.2"})", 409, "its zone's file"},
      {"PUT /v1/zones/a.test/records/mail/NS", R"({"data": "ns.c.test."})", 409, "would hide"},
      {"PUT /v1/zones/a.test/records/@/DNAME", R"({"data": "c.test."})", 422, "or a DNAME"},
      {"DELETE /v1/zones/b.test/records/@/SOA", "", 409, "its zone's file"},

      {kPutWww, probed(R"({"headers": {"A": {"file": "secret"}}})"), 422, "cannot name a file"},
      {kPutWww, probed(R"*({"headers": {"A": "(withheld)"}})*"), 422, "in place of a secret"},
      {kPutWww, probed(R"*({"path": "/up?(withheld)"})*"), 422, "in place of a secret"},
      {kPutWww, probed(R"({"type": "https", "tls": {"ca_file": "secret"}})"), 422,
       "cannot name a file"},
      {kPutWww,
       aimed(R"("addresses": "10.1.0.1", "probe": {"type": "grpc", "tls": {"cert_file": "x"}})"),
       422, "cannot name a file"},
      {kPutWww, aimed(R"("addresses": ["10.1.0.1", "127.0.0.1"])"), 422,
       "127.0.0.1 is outside api"},
      {kPutWww, aimed(R"("addresses": "10.1.0.1", "probe_address": "[::1]:80")"), 422,
       "::1 is outside"},
      {kPutWww, aimed(R"("cname": "localhost")"), 422, "localhost is not among api.targets.hosts"},
      {kPutWww, one_endpoint("", R"("alias": "lb.test")"), 422, "lb.test is not among"},

      {kPutText, R"({"data": "v=DMARC1; p=reject"})", 422, "put the text in quotes"},
      {kPutText, R"({"data": "a\n$INCLUDE secret"})", 422, "has several lines"},
      {kPutText, R"({"data": []})", 422, "must not be empty"},
      {kPutText, R"({"data": "a", "ttl": 1.5})", 422, "whole number of seconds"},
      {"PUT /v1/zones/a.test/records/x/MX", R"({"data": "mail"})", 422, "expected MX"},
      {"PUT /v1/zones/a.test/records/mail/CNAME", R"({"data": "x"})", 422, "CNAME and other data"},
      {"PUT /v1/zones/a.test/records/user/A", R"({"data": "10.0.0.2"})", 422, "user.a.test"},
      {"PUT /v1/zones/a.test/records/x/TXTT", R"({"data": "a"})", 422, "TXTT"},
      {"PUT /v1/zones/a.test/records/x.b.test./TXT", R"({"data": "a"})", 422, "not in the zone"},
      {"PUT /v1/zones/c.test/records/x/TXT", R"({"data": "a"})", 404, "there is no zone"},

      {kPostChanges, R"({"service": {}})", 400, R"(did you mean "services"?)"},
      {kPostChanges, R"({"services": {"A.a.test": null, "a.a.test.": null}})", 422, "given twice"},
      {kPostChanges, R"({"services": {"a.a.test": {"pool": "web"}, "b.a.test": {}}})", 422,
       "b.a.test"},
      {kPostChanges, fmt::format(R"({{"pools": {{"big": "{}"}}}})", std::string(300'000, 'x')), 413,
       "pool big is over the limit"},
      {"POST /v1/pools/web/weights", R"({"weights": {"east": 2}})", 422, "it has west/west"},
      {"POST /v1/pools/web/weights", R"({"weights": {"west": -2}})", 400, "whole number"},
      {"POST /v1/services/user.a.test/weights", R"({"weights": {"west": 2}})", 422, "of pool web"},
      {"POST /v1/rollback", R"({"revision": 2})", 404, "the latest is 1"},
      {"POST /v1/rollback", "{}", 400, "revision must be a whole number"},
  };
  for (const auto& [request, body, status, error] : cases) {
    const SiteReply reply = site.call(request, body);
    EXPECT_EQ(reply.status, status) << request << ' ' << error;
    EXPECT_THAT(reply.error(), HasSubstr(error)) << request;
  }
  EXPECT_EQ(site.served(), before);
  EXPECT_EQ(site.standing().objects.revision, 1);
  EXPECT_EQ(site.call(kPutWww, one_endpoint("", R"("addresses": "127.0.0.1")")).status, 201);
  EXPECT_EQ(site.call(kPutWww, aimed(R"("cname": "one.lb.test")")).status, 200);
  const std::string cut = R"({"data": "ns.c.test."})";
  EXPECT_EQ(site.call("PUT /v1/zones/a.test/records/new/NS", cut).status, 201);
  site.call("PUT /v1/zones/a.test/records/x.old/TXT", R"({"data": "a"})");
  EXPECT_THAT(site.call("PUT /v1/zones/a.test/records/old/DNAME", cut).error(),
              HasSubstr("would hide the records below"));
  EXPECT_THAT(site.call("PUT /v1/zones/a.test/records/mail/NS?force=true", cut).body.dump(),
              HasSubstr("forced: records mail.a.test/NS would hide"));
}

TEST(Objects, TakeNoNameFromAWildcardServiceUnlessForced) {
  WrittenSite site({.services = "'*.a.test': {pool: filed}"});
  const json before = site.served();
  const std::string text = R"({"data": "proof"})";
  for (const auto& [request, body] : {std::pair("PUT /v1/zones/a.test/records/pay/TXT", text),
                                      {"PUT /v1/zones/a.test/records/_dmarc.pay/TXT", text},
                                      {"PUT /v1/services/api.pay.a.test", one_endpoint()}}) {
    const SiteReply refused = site.call(request, body);
    EXPECT_EQ(refused.status, 409) << request;
    EXPECT_THAT(refused.error(), HasSubstr("pay.a.test. would lose the addresses"));
  }
  EXPECT_EQ(site.served(), before);
  EXPECT_EQ(site.call("PUT /v1/zones/a.test/records/_acme-challenge.pay/TXT", text).status, 201);
  EXPECT_EQ(site.call("PUT /v1/zones/a.test/records/_dmarc/TXT", text).status, 201);
  EXPECT_EQ(site.call("PUT /v1/zones/a.test/records/login/TXT?force=true", text).status, 201);
  EXPECT_EQ(site.call("PUT /v1/services/shop.a.test", one_endpoint()).status, 201);
  EXPECT_EQ(site.call("PUT /v1/zones/a.test/records/shop/TXT", text).status, 201);
}

TEST(Objects, RampOnlyWeightsThatMoveClientsGradually) {
  const struct {
    std::string policy, weights;
    int status;
  } cases[] = {{"weighted", R"("c": 0)", 200},
               {"nearest", R"("a": 0)", 200},
               {"nearest", R"("c": 0)", 422},
               {"nearest", R"("a": 0, "b": 0)", 422},
               {"failover", R"("a": 0)", 422}};
  for (const auto& [policy, weights, status] : cases) {
    WrittenSite site;
    site.call("PUT /v1/pools/www.a.test", fmt::format(R"({{"policy": "{}", "endpoints": [
        {{"region": "west", "name": "a", "addresses": "10.1.0.1"}},
        {{"region": "west", "name": "b", "addresses": "10.1.0.2"}},
        {{"region": "east", "name": "c", "addresses": "10.1.0.3"}}]}})",
                                                      policy));
    site.call(kPutWww, R"({"pool": "www.a.test"})");
    // By the service, whose name is its pool's too.
    const auto set = [&, given = weights](const char* ramp) {
      return site.call("POST /v1/services/www.a.test/weights",
                       fmt::format(R"({{"weights": {{{}}}, "ramp": "{}"}})", given, ramp));
    };
    EXPECT_EQ(set("1m").status, status) << policy << ' ' << weights;
    EXPECT_EQ(set("0s").body["summary"], "changed pool www.a.test");
    const SiteReply late = site.call("POST /v1/services/www.a.test/weights",
                                     R"({"weights": {"b": 7}})", {{"if-match", R"("1", "2")"}});
    EXPECT_EQ(late.status, 412);
  }

  WrittenSite site;
  site.call("PUT /v1/pools/web", one_endpoint());
  site.call(kPutWww, R"({"endpoints": [{"pool": "web"}, {"pool": "filed"}]})");
  EXPECT_THAT(
      site.call("POST /v1/services/www.a.test/weights", R"({"weights": {"web": 0}, "ramp": "1m"})")
          .error(),
      HasSubstr("a region whose weight goes to or from 0"));
}

TEST(Objects, ThatWereProbablyMeantOtherwiseAreWarnedOf) {
  const std::tuple<const char*, const char*, const char*> cases[] = {
      {"TXT", R"("v=spf1 mx -all")", "is split into 3 strings"},
      {"TXT", R"("\"v=spf1 mx -all\"")", ""},
      {"CNAME", R"("shop.example.net")", "give it a final dot"},
      {"CNAME", R"("shop.example.net.")", ""},
      {"MX", R"("10 mail")", ""}};
  for (const auto& [type, data, warning] : cases) {
    const json warnings = WrittenSite()
                              .call(fmt::format("PUT /v1/zones/a.test/records/x/{}", type),
                                    fmt::format(R"({{"data": {}}})", data))
                              .body["warnings"];
    EXPECT_EQ(warnings.empty(), *warning == '\0') << data << warnings;
    EXPECT_THAT(warnings.dump(), HasSubstr(warning));
  }
}

TEST(Objects, OfTheFilesAreShownAsKeysThatMeanTheSame) {
  WrittenSite site({.services = R"(
      file.a.test: {pool: filed, ttl: 1m, min_ttl: 5s},
      all.a.test: {policy: nearest, priority: high, all_down: {addresses: [10.9.9.9, "::9"]}, answers: all,
        split: query, min_healthy_weight: 50%, geo: {countries: {DE: {regions: east, strict: true}},
        networks: {}, default: west},
        probe: [{type: https, host: a.test, path: /up, method: PUT, expect_status: [200, 300-302],
                 expect_body: ok, tls: {verify: false}, interval: 500ms, fall: 5},
                {type: push, name: orders, expires: 2m}, {type: icmp}],
        endpoints: [{region: east, addresses: 10.0.0.1, weight: 3, probe_address: "[::1]:81"},
          {region: east, name: two, alias: lb.c.test, families: [ipv4, ipv6], max_share: 12.5%,
           probe: [{type: grpc, grpc_service: s, tls: true}], min_healthy: 2},
          {region: west, pool: filed}, {region: west, addresses: "::2"}]},
      db.a.test: {policy: failover, exclusive: true, failback: manual, all_down: servfail,
        probe: {type: tcp, port: 5432},
        endpoints: [{region: east, cname: x.c.test}, {region: west, cname: y.c.test, probe: []}]})",
                    .rest = "geo: {networks: {10.0.0.0/8: east}, continents: {EU: east}}"});
  for (const std::string name : {"file", "all", "db"}) {
    const SiteReply shown = site.call(fmt::format("GET /v1/services/{}.a.test", name));
    const SiteReply put =
        site.call(fmt::format("PUT /v1/services/{}.b.test", name), shown.body.dump());
    ASSERT_EQ(put.status, 201) << put.body << shown.body;
    const model::Model& model = *site.catalog().model;
    EXPECT_TRUE(
        same_settings(*model.find_service(name + ".a.test"), *model.find_service(name + ".b.test")))
        << shown.body;
  }
  EXPECT_EQ(site.call("GET /v1/zones/a.test/records/mail/A").body,
            json::parse(R"({"ttl": 300, "data": ["10.0.0.25"]})"));

  const json page = site.call("GET /v1/services?limit=4&after=all.a.test").body;
  std::vector<std::string> listed;
  for (const json& one : page["services"])
    listed.push_back(one.value("name", "") + ' ' + one.value("owner", ""));
  EXPECT_THAT(listed,
              ElementsAre("all.b.test api", "db.a.test file", "db.b.test api", "file.a.test file"));
  EXPECT_EQ(page["next"], "file.a.test");
  EXPECT_EQ(site.call("GET /v1/services?after=file.a.test").body["next"], nullptr);
}

TEST(Objects, ShowTheirSecretsOnlyToWhoeverCouldWriteThem) {
  WrittenSite site(
      {.pools = R"(filed: {policy: failover, endpoints: {region: east, addresses: 10.0.0.1},
                                probe: {path: "/up?key=sesame", headers: {Key: {file: secret}}}})"});
  EXPECT_THAT(site.call("GET /v1/pools").body.dump(), ::testing::Not(HasSubstr("sesame")));
  site.call(kPutWww, one_endpoint());
  site.call(kPutWww,
            one_endpoint("", R"("addresses": "10.1.0.1", "probe": {"headers": {"K": "sesame"}})"));
  for (const char* request :
       {"GET /v1/services/www.a.test", "GET /v1/services", "GET /v1/revisions"}) {
    site.caller = admin::Caller::admin();
    EXPECT_THAT(site.call(request).body.dump(), HasSubstr("sesame")) << request;
    site.caller = admin::Caller({"watcher", admin::Right::kRead});
    EXPECT_THAT(site.call(request).body.dump(), ::testing::Not(HasSubstr("sesame"))) << request;
  }
}

TEST(Objects, ArePrunedOnlyWithinTheTokensNames) {
  WrittenSite site;
  for (const char* name : {"one.pay.a.test", "two.pay.a.test", "shop.a.test"}) {
    site.call(fmt::format("PUT /v1/services/{}", name), one_endpoint());
  }
  site.caller = admin::Caller(
      {"payments", admin::Right::kServices, {must(model::NamePattern::parse("*.pay.a.test"))}});
  EXPECT_EQ(site.call(kPostChanges, R"({"services": {"shop.a.test": null}})").status, 403);
  EXPECT_EQ(site.call(kPostChanges, R"({"prune": ["records"]})").status, 403);
  const SiteReply pruned =
      site.call(kPostChanges,
                fmt::format(R"({{"services": {{"one.pay.a.test": {}}}, "prune": ["services"]}})",
                            one_endpoint()));
  EXPECT_EQ(pruned.body["summary"], "removed service two.pay.a.test");
  EXPECT_EQ(site.call("GET /v1/revisions").body["revisions"][0]["actor"],
            "0.0.0.0 with token payments");
}

TEST(Objects, GetTheBundledGeoDatabaseWhenTheFilesNeededNone) {
  WrittenSite site;
  EXPECT_THAT(site.catalog().atlas->spec().databases, IsEmpty());
  site.call(kPutWww, R"({"endpoints": [{"region": "east", "addresses": "10.1.0.1"},
                                       {"region": "west", "addresses": "10.1.0.2"}]})");
  EXPECT_THAT(site.catalog().atlas->spec().databases, ElementsAre(HasSubstr("countries.mmdb")));
}

}  // namespace
}  // namespace gslb::test::admin_tests
