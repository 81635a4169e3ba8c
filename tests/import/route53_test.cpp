// The expected answers are those of the Route 53 Developer Guide's "How Amazon Route 53 chooses
// records when health checking is configured", and of the API reference for HealthCheckId.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "tests/import/importing.h"
#include "tests/support/dns_client.h"
#include "tests/support/gslbd.h"
#include "tests/support/private_network.h"
#include "tools/importer/route53/reader.h"

namespace gslb::test::import_tests {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;

json record(const std::string& label, const std::string& type, const std::string& value,
            const json& more = json::object()) {
  json set{{"Name", label + "example.com."},
           {"Type", type},
           {"TTL", 60},
           {"ResourceRecords", json::array({{{"Value", value}}})}};
  set.update(more);
  return set;
}

json alias(const std::string& label, const std::string& target, const json& more = json::object(),
           bool evaluates = true) {
  json set{{"Name", label + "example.com."},
           {"Type", "A"},
           {"AliasTarget",
            {{"HostedZoneId", "Z1"}, {"DNSName", target}, {"EvaluateTargetHealth", evaluates}}}};
  set.update(more);
  return set;
}

json routed(const std::string& identifier, const std::string& key, const json& value,
            const std::string& check = "") {
  json fields{{"SetIdentifier", identifier}, {key, value}};
  if (!check.empty()) fields["HealthCheckId"] = check;
  return fields;
}

json http_check(const std::string& id, const std::string& address,
                const json& more = json::object()) {
  json config{{"Type", "HTTP"},
              {"IPAddress", address},
              {"Port", 80},
              {"ResourcePath", "/healthz"},
              {"RequestInterval", 10},
              {"FailureThreshold", 3},
              {"Inverted", false}};
  config.update(more);
  return {{"Id", id}, {"CallerReference", id}, {"HealthCheckConfig", config}};
}

std::string zone_listing(std::vector<json> sets) {
  sets.push_back(record("", "SOA", "ns.example.net. me.example.net. 1 7200 900 1209600 86400"));
  sets.push_back(record("", "NS", "ns.example.net."));
  return json{{"ResourceRecordSets", sets}}.dump(4);
}

Imported read_listing(const std::string& records, const std::vector<json>& checks = {},
                      const json& blocks = json::array()) {
  importer::Findings findings;
  return {importer::read_route53({{"records.json", records},
                                  {"checks.json", json{{"HealthChecks", checks}}.dump()},
                                  {"blocks.json", blocks.dump()}},
                                 findings),
          findings};
}

TEST(Route53Import, PlainRecordsGoInTheZoneFile) {
  json mirror = alias("mirror.", "example.com.");
  mirror["Type"] = "MX";
  Imported imported = read_listing(zone_listing({
      record("", "MX", "10 mail.example.net"),
      record("\\052.", "A", "192.0.2.1"),
      record("t.", "TXT", R"("caf\351; \"x\"" "\\101")"),
      record("c.", "CNAME", "Host.example.net"),
      alias("same.", "anything.example.com."),
      mirror,
  }));
  EXPECT_EQ(imported.errors + imported.losses, "");
  EXPECT_EQ(imported.files["zones/example.com.zone"], R"($ORIGIN example.com.
@                       60     SOA   ns.example.net. me.example.net. 1 7200 900 1209600 86400
@                       60     NS    ns.example.net.
@                       60     MX    10 mail.example.net.
*                       60     A     192.0.2.1
t                       60     TXT   "caf\233; \"x\"" "\\101"
c                       60     CNAME host.example.net.
same                    60     A     192.0.2.1
mirror                  60     MX    10 mail.example.net.
)");
}

TEST(Route53Import, PoliciesAndChecksBecomePools) {
  const auto www = [](const std::string& value, const json& more) {
    return record("www.", value.find(':') == std::string::npos ? "A" : "AAAA", value, more);
  };
  const auto pair_checked_by = [&](const std::string& check) {
    return std::vector{www("10.0.0.2", routed("b", "Failover", "SECONDARY")),
                       www("10.0.0.1", routed("a", "Failover", "PRIMARY", check))};
  };
  const auto calculated = [](const std::string& id, int threshold) {
    return json{{"Id", id},
                {"HealthCheckConfig",
                 {{"Type", "CALCULATED"},
                  {"HealthThreshold", threshold},
                  {"ChildHealthChecks", {"own", "tcp"}}}}};
  };
  const std::vector<json> checks{
      http_check("own", "10.0.0.1"),
      http_check("tcp", "10.0.0.1", {{"Type", "TCP"}}),
      http_check("tls", "10.9.9.9",
                 {{"Type", "HTTPS_STR_MATCH"}, {"Port", 443}, {"SearchString", "a: \"b\"\n"}}),
      http_check("off", "10.0.0.1", {{"Disabled", true}, {"Inverted", true}}),
      http_check("inverted", "10.0.0.1", {{"Inverted", true}}),
      http_check("alarm", "", {{"Type", "CLOUDWATCH_METRIC"}}),
      calculated("both", 2),
      calculated("either", 1)};
  const auto office_in = [](const std::string& collection) {
    return json{{"CollectionId", collection}, {"LocationName", "office"}};
  };
  const json point{{"Coordinates", {{"Latitude", "1.5"}, {"Longitude", "-2"}}}, {"Bias", 10}};
  const struct {
    std::vector<json> sets;
    std::string written, loss;
  } cases[] = {
      {pair_checked_by("own"),
       "addresses: 10.0.0.1, probe: *http}\n      - {region: main, name: b"},
      {pair_checked_by("tls"), R"(expect_body: "a: \"b\"\x0a", tls: {verify: false})"},
      {pair_checked_by("tls"), "probe_address: 10.9.9.9"},
      {pair_checked_by("both"), "probe: [*http, *tcp]"},
      {pair_checked_by("either"), "probe: *http}\n      - {region: main, name: check-2"},
      {{record("in.", "A", "10.0.0.1", {{"HealthCheckId", "own"}}),
        alias("www.", "in.example.com.", routed("a", "Failover", "PRIMARY", "tls")),
        www("10.0.0.2", routed("b", "Failover", "SECONDARY"))},
       "in-both:\n    policy: failover\n    min_healthy: 2"},
      {pair_checked_by("inverted"), "name: a, addresses: 10.0.0.1}", "inverted"},
      {pair_checked_by("alarm"), "name: a, addresses: 10.0.0.1}", "CLOUDWATCH_METRIC"},
      {pair_checked_by("absent"), "name: a, addresses: 10.0.0.1}", "not in --health-checks"},
      {pair_checked_by("off"), "A     10.0.0.2", "\"a\" is always down"},
      {{www("10.0.0.1", routed("a", "Weight", 3, "own")), www("10.0.0.2", routed("b", "Weight", 0)),
        www("::1", routed("a", "Weight", 3, "own")), www("::2", routed("b", "Weight", 0))},
       R"([10.0.0.1, "::1"], weight: 3, probe: *http, probe_address: 10.0.0.1})"},
      {{www("10.0.0.1", routed("a", "Weight", 3)), www("10.0.0.2", routed("b", "Weight", 1)),
        www("::1", {{"TTL", 5}})},
       "- {pool: www-ipv4}\n      - {region: main, name: ipv6",
       "one TTL for all its answers, 5"},
      {{www("10.0.0.1", routed("a", "MultiValueAnswer", true, "own")),
        www("10.0.0.2", routed("b", "MultiValueAnswer", true))},
       "answers: all"},
      {{www("10.0.0.1", routed("a", "Region", "eu-west-1")),
        www("10.0.0.2", routed("b", "Region", "us-east-1"))},
       "eu-west-1: {location: [53.3, -6.3]}",
       "until gslbd has a latency map"},
      {{www("10.0.0.1", routed("a", "Region", "eu-west-1")),
        www("10.0.0.2", routed("b", "Region", "us-east-1"))},
       "policy: latency",
       "until gslbd has a latency map"},
      {{www("10.0.0.1", routed("a", "GeoProximityLocation", point)),
        www("10.0.0.2", routed("b", "GeoProximityLocation", {{"AWSRegion", "us-east-1"}}))},
       "a: {location: [1.5, -2]}",
       "Bias"},
      {{www("10.0.0.1", routed("a", "GeoLocation", {{"CountryCode", "DE"}})),
        www("10.0.0.2", routed("b", "GeoLocation", {{"ContinentCode", "EU"}}))},
       "DE: {regions: [a, b], strict: true}",
       "has no default"},
      {{www("10.0.0.1", routed("a", "CidrRoutingConfig", {{"LocationName", "office"}})),
        www("10.0.0.2", routed("b", "CidrRoutingConfig", {{"LocationName", "*"}}))},
       "10.1.0.0/16: [a, b]"},
      {{www("10.0.0.1", routed("a", "CidrRoutingConfig", office_in("A"))),
        record("api.", "A", "10.0.0.2", routed("a", "CidrRoutingConfig", office_in("B")))},
       "10.0.0.1",
       "its CIDR collection \"B\" is one of 2"},
      {{record("in.", "A", "10.0.0.1", routed("a", "Weight", 1, "own")),
        record("in.", "A", "10.0.0.3", routed("b", "Weight", 1, "tcp")),
        alias("\\052.any.", "in.example.com.", json::object(), false),
        alias("www.", "x.any.example.com.", routed("a", "Failover", "PRIMARY")),
        www("10.0.0.2", routed("b", "Failover", "SECONDARY"))},
       "in-unchecked"},
      {{alias("", "lb.example.net."), alias("", "lb.example.net.", {{"Type", "AAAA"}})},
       "alias: lb.example.net, families: [ipv4, ipv6]"},
      {{alias("", "a.example.net.", routed("a", "Weight", 1)),
        alias("", "b.example.net.", routed("b", "Weight", 1), false)},
       "alias: b.example.net",
       "only AWS knows the health of a.example.net"},
      {{record("t.", "TXT", "\"a\"", routed("a", "Weight", 1)),
        record("t.", "TXT", "\"b\"", routed("b", "Weight", 2))},
       "TXT   \"b\"",
       "only A, AAAA and CNAME are steered"},
      {{record("t.", "TXT", "\"a\"\n$INCLUDE x")}, "SOA", "line break"},
      {{alias("www.", "absent.example.com.")},
       "SOA",
       "records.json:3:9: www.example.com A is left out"},
      {{www("10.0.0.1", {{"Novelty", 1}})}, "10.0.0.1", "\"Novelty\" has no counterpart"},
  };
  const json blocks = json::array({{{"CidrBlock", "10.1.0.0/16"}, {"LocationName", "office"}}});
  for (const auto& [sets, written, loss] : cases) {
    Imported imported = read_listing(zone_listing(sets), checks, blocks);
    EXPECT_THAT(imported.config + imported.files["zones/example.com.zone"], HasSubstr(written))
        << imported.errors;
    EXPECT_THAT(imported.losses, HasSubstr(loss)) << written;
    EXPECT_EQ(imported.losses.empty(), loss.empty()) << imported.losses;
  }
}

TEST(Route53Import, SaysThatAnAaaaAliasNeedsItsTargetToHaveIpv6) {
  const auto notes_on = [](const char* type) {
    return read_listing(zone_listing({alias("", "lb.example.net.", {{"Type", type}})})).notes;
  };
  EXPECT_THAT(notes_on("AAAA"), HasSubstr("if lb.example.net has no IPv6 address"));
  EXPECT_THAT(notes_on("A"), ::testing::Not(HasSubstr("IPv6")));
}

TEST(Route53Import, MalformedInputIsAnErrorAtItsPlace) {
  const json plain = record("www.", "A", "10.0.0.1");
  const std::pair<std::string, std::string> cases[] = {
      {"", "records.json: this is not JSON"},
      {"{\n\"a\": }", "line 2, column 6"},
      {"\xff\xfe{", "UTF-16"},
      {"{}", "there is no ResourceRecordSets"},
      {"[]", "no record sets"},
      {"[1]", "expected an object"},
      {std::string(50'000, '[') + std::string(50'000, ']'), "nested 16 deep"},
      {R"({"ResourceRecordSets": [], "IsTruncated": true})", "truncated"},
      {R"({"ResourceRecordSets": [], "NextToken": "x"})", "truncated"},
      {R"([{"Name": 7}])", "records.json:1:2: Name must be of type string, not number"},
      {zone_listing({record("www.", "A", "::1")}),
       "records.json:3:9: www.example.com A cannot have"},
      {zone_listing({plain, plain}), "a SetIdentifier of its own"},
      {zone_listing({record("www.", "A", "10.0.0.1", routed("a", "Weight", 256))}), "0 to 255"},
      {zone_listing({alias("a.", "b.example.com"), alias("b.", "a.example.com")}),
       "back to itself"},
      {zone_listing({record("other", "A", "10.0.0.1")}), "outside the zone"},
  };
  for (const auto& [text, error] : cases) EXPECT_THAT(read_listing(text).errors, HasSubstr(error));
}

// Geolocation, over weights, over failover pairs. Server N has the address 127.2.0.N.
class Route53Tree : public PrivateNetworkTest {
 protected:
  using Shares = std::map<int, double>;  // By server.
  static constexpr int kServers = 8;

  static std::string address(int server) { return fmt::format("127.2.0.{}", server); }

  void import_tree() {
    const auto served = [](const std::string& label, int server, const std::string& key,
                           const json& value) {
      return record(label, "A", address(server),
                    routed(fmt::format("s{}", server), key, value, std::to_string(server)));
    };
    const auto area = [](const std::string& id, const std::string& key, const std::string& code) {
      return routed(id, "GeoLocation", {{key, code}});
    };
    const std::string records = zone_listing({
        alias("", "eu.example.com.", area("europe", "ContinentCode", "EU")),
        alias("", "world.example.com.", area("world", "CountryCode", "*")),
        alias("", "japan.example.com.", area("japan", "CountryCode", "JP"), false),
        served("", 6, "GeoLocation", {{"CountryCode", "DE"}}),
        alias("eu.", "blue.example.com.", routed("blue", "Weight", 3)),
        alias("eu.", "green.example.com.", routed("green", "Weight", 1)),
        served("blue.", 1, "Failover", "PRIMARY"),
        served("blue.", 2, "Failover", "SECONDARY"),
        served("green.", 3, "Failover", "PRIMARY"),
        served("green.", 4, "Failover", "SECONDARY"),
        served("world.", 5, "Weight", 1),
        alias("world.", "green.example.com.", routed("spare", "Weight", 0)),
        served("japan.", 7, "Failover", "PRIMARY"),
        served("japan.", 8, "Failover", "SECONDARY"),
    });
    json checks = json::array();
    for (int i = 1; i <= kServers; ++i) checks.push_back(http_check(std::to_string(i), address(i)));
    const Finished imported =
        run_import({"route53", folder_.write("records.json", records), "--health-checks",
                    folder_.write("checks.json", json{{"HealthChecks", checks}}.dump())},
                   folder_.path());
    ASSERT_EQ(imported.status, 0) << imported.out << imported.err;
  }

  // Germany, France, Japan and Brazil are 20.0.0.0/24 to 20.0.3.0/24.
  void expect_answers(const std::set<int>& down, const std::array<Shares, 4>& by_country) {
    std::vector<std::string> healthy;
    for (int i = 1; i <= kServers; ++i) {
      if (!down.contains(i)) healthy.push_back(address(i));
    }
    const auto servers = serve_on(healthy);
    const TempFolder fresh;
    fresh.write("zones/example.com.zone", folder_.read("zones/example.com.zone"));
    fresh.write("city.mmdb", city_database({{"20.0.0.0/24", "EU DE"},
                                            {"20.0.1.0/24", "EU FR"},
                                            {"20.0.2.0/24", "AS JP"},
                                            {"20.0.3.0/24", "SA BR"}}));
    const Gslbd gslbd(fresh, folder_.read("gslbd.yaml") + "geo: {databases: city.mmdb}\n");
    for (int country = 0; country < 4; ++country) {
      Shares seen;
      const auto is_as_expected = [&] {
        seen = shares_for(fmt::format("20.0.{}.0/24", country));
        return std::ranges::equal(seen, by_country[country], [](const auto& a, const auto& b) {
          return a.first == b.first && std::abs(a.second - b.second) < 0.05;
        });
      };
      EXPECT_TRUE(wait_until(is_as_expected, 20s))
          << "country " << country << " without " << ::testing::PrintToString(down) << " gets "
          << ::testing::PrintToString(seen);
    }
  }

  static Shares shares_for(const std::string& subnet) {
    constexpr int kDraws = 300;
    DnsClient client("127.0.0.1");
    Shares shares;
    for (int draw = 0; draw < kDraws; ++draw) {
      const DnsReply reply = client.ask({.name = "example.com", .subnet = subnet});
      shares[reply.answer.at(0).data.back() - '0'] += 1.0 / kDraws;
    }
    return shares;
  }

  TempFolder folder_;
};

TEST_F(Route53Tree, AnswersAsTheDocumentationSays) {
  ASSERT_NO_FATAL_FAILURE(import_tree());
  const auto all = [](int server) { return Shares{{server, 1}}; };
  const Shares europe{{1, 0.75}, {3, 0.25}};
  expect_answers({}, {all(6), europe, all(7), all(5)});
  // A country falls back on its continent, a primary on its secondary, and weights on weight 0.
  const Shares standby{{2, 0.75}, {3, 0.25}};
  expect_answers({1, 5, 6, 7}, {standby, standby, all(8), all(3)});
  // A branch with nothing healthy is passed over, unless its alias does not evaluate it.
  expect_answers({1, 2, 3, 7, 8}, {all(6), all(4), all(7), all(5)});
  expect_answers({1, 2, 3, 4, 6}, {all(5), all(5), all(7), all(5)});
  // With no healthy record, all are. Another country's record is never one of them.
  expect_answers({3, 4, 5}, {all(6), all(1), all(7), all(5)});
  expect_answers({1, 2, 3, 4, 5}, {all(6), europe, all(7), all(5)});
  expect_answers({1, 2, 3, 4, 5, 6, 7, 8}, {all(6), europe, all(7), all(5)});
}

}  // namespace
}  // namespace gslb::test::import_tests
