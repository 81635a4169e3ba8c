#include <set>

#include "base/text.h"
#include "geo/latency/map.h"
#include "server/admin/routes.h"
#include "tests/end_to_end/administered.h"
#include "tests/support/paths.h"

namespace gslb::test::end_to_end_tests {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

// Which of the tokens with names may make a request.
enum class Teams { kBoth, kPayments, kNeither };

struct Trial {
  std::string route;  // As in the table of routes.
  std::string right;  // Empty if anybody may.
  Teams teams = Teams::kBoth;
  std::string target;  // Where that is not the route's path. "ID" is that of an order with `body`.
  std::string body;
};

constexpr const char* kOwnOrder =
    R"({"region": "east", "service": "API.Pay.Example.com.", "for": "1h"})";
constexpr const char* kRegionOrder = R"({"region": "east", "for": "1h"})";

void add_object_trials(std::vector<Trial>& trials) {
  using enum Teams;
  const std::string keys =
      R"({"policy": "weighted", "endpoints": {"region": "east", "addresses": "127.1.0.1"}})";
  const std::string text = R"({"data": "text"})";
  const auto add = [&](const std::string& route, const char* right, const std::string& own,
                       const std::string& foreign, const std::string& body) {
    trials.insert(trials.end(), {{"PUT " + route, right, kPayments, own, body},
                                 {"PUT " + route, right, kNeither, foreign, body},
                                 {"GET " + route, "read", kBoth, own}});
    if (body == keys) {
      const std::string weights = R"({"weights": {"east": 2}})";
      trials.push_back({"POST " + route + "/weights", right, kPayments, own + "/weights", weights});
      trials.push_back(
          {"POST " + route + "/weights", right, kNeither, foreign + "/weights", weights});
    }
    trials.push_back({"DELETE " + route, right, kPayments, own + "?force=true"});
    trials.push_back({"DELETE " + route, right, kNeither, foreign + "?force=true"});
  };
  add("/v1/services/{service}", "services", "/v1/services/New.pay.example.com.",
      "/v1/services/new.example.com", keys);
  add("/v1/pools/{pool}", "services", "/v1/pools/pay-new", "/v1/pools/new", keys);
  add("/v1/zones/{zone}/records/{name}/{type}", "records",
      "/v1/zones/example.com/records/a.pay/TXT", "/v1/zones/example.com/records/@/TXT", text);
  trials.insert(trials.end(),
                {{"GET /v1/services", "read"},
                 {"GET /v1/pools", "read"},
                 {"GET /v1/records", "read"},
                 {"GET /v1/revisions", "read"},
                 {"GET /v1/revisions/{revision}", "read", kBoth, "/v1/revisions/1"},
                 {"POST /v1/changes", "services", kPayments, "", R"({"pools": {"pay-new": null}})"},
                 {"POST /v1/changes", "services", kNeither, "",
                  R"({"pools": {"pay-new": null, "new": null}})"},
                 {"POST /v1/changes", "records", kPayments, "",
                  R"({"records": {"a.pay.example.com": {"A": null}}})"},
                 {"POST /v1/rollback", "rollback", kNeither, "/v1/rollback?force=true",
                  R"({"revision": 0})"}});
}

std::vector<Trial> every_trial() {
  using enum Teams;
  std::vector<Trial> trials{
      {"GET /"},
      {"GET /healthz"},
      {"GET /readyz"},
      {"GET /metrics", "read"},
      {"GET /v1/status", "read"},
      {"GET /v1/explain", "read", kBoth, "/v1/explain?name=www.example.com&client=127.0.0.1"},
      {"GET /v1/whatif", "read", kBoth, "/v1/whatif?lose=east"},
      {"GET /v1/history", "read"},
      {"GET /v1/countries", "read"},
      {"GET /v1/token", "read"},
      {"POST /v1/drains", "drain", kNeither, "/v1/drains?dry_run=true", kRegionOrder},
      {"POST /v1/services/{service}/failback", "drain", kPayments,
       "/v1/services/Api.pay.example.com./failback"},
      {"PUT /v1/regions/{region}/load", "load", kPayments, "/v1/regions/pay-lab/load",
       R"({"utilization": 0.1})"},
      {"PUT /v1/regions/{region}/load", "load", kNeither, "/v1/regions/east/load",
       R"({"utilization": 0.1})"},
      {"PUT /v1/checks/{name}", "checks", kPayments, "/v1/checks/PAY-orders",
       R"({"healthy": true})"},
      {"POST /v1/reload", "reload", kNeither},
      {"POST /v1/latency/samples", "samples", kNeither, "",
       R"({"samples": [{"client": "49.36.100.7", "region": "east", "ms": 23.5}]})"},
      {"GET /v1/latency/report", "read"},
      {"GET /v1/latency/map", "read"},
      {"PUT /v1/latency/map", "read and samples", kNeither, "", geo::to_text(geo::LatencyMap())},
  };
  for (const std::string path : {"/v1/drains", "/v1/force-ups"}) {
    trials.insert(
        trials.end(),
        {{"GET " + path, "read"},
         {"POST " + path, "drain", kPayments, path, kOwnOrder},
         {"POST " + path, "drain", kNeither, path, kRegionOrder},
         {"DELETE " + path, "drain", kPayments, path + "?region=east&service=api.pay.example.com"},
         {"DELETE " + path, "drain", kNeither, path + "?region=east"},
         {"DELETE " + path + "/{id}", "drain", kPayments, path + "/ID", kOwnOrder},
         {"DELETE " + path + "/{id}", "drain", kNeither, path + "/ID", kRegionOrder}});
  }
  add_object_trials(trials);
  return trials;
}

class Tokens : public Administered {
 protected:
  // Off loopback, where reads need a token too. The two services share their pool.
  static constexpr const char* kSite = R"(
listen: 127.0.0.53
workers: 1
zones: {example.com: {nameservers: ns.example.net}}
regions:
  east: {location: [39, -77], load: {}}
  west: {location: [45, -122]}
  pay-lab: {location: [0, 0], load: {}}
pools:
  web:
    policy: failover
    endpoints: [{region: east, addresses: 127.1.0.1}, {region: west, addresses: 127.2.0.1}]
services:
  www.example.com: {pool: web}
  api.pay.example.com: {pool: web}
  db.pay.example.com:
    policy: failover
    probe: {type: push, name: pay-orders}
    endpoints: [{region: pay-lab, addresses: 127.3.0.1}]
latency: {build: true}
admin:
  listen: 0.0.0.0
  tokens:
)";

  static std::string secret_of(const std::string& name) { return name + "-0123456789abcdef"; }

  // Returns its line of the configuration.
  [[nodiscard]] std::string token(const std::string& name, const std::string& keys) const {
    folder_.write(name + ".token", secret_of(name) + "\r\n");
    return fmt::format("    {0}: {{file: {0}.token, {1}}}\n", name, keys);
  }
  [[nodiscard]] std::string team(const std::string& name, const std::string& names) const {
    return token(name, "can: [read, drain, services, records, checks, load], names: " + names);
  }
  [[nodiscard]] std::string two_teams() const {
    return team("payments", "['*.Pay.example.com.', pay-*]") + team("shop", "[www.example.com]");
  }

  // Curl would take too long for so many.
  static int status_of(const std::string& secret, const std::string& method,
                       const std::string& target, const std::string& body = {}) {
    const std::string reply = RawHttp(fmt::format("{} {} HTTP/1.0\r\nAuthorization: Bearer {}\r\n"
                                                  "Content-Length: {}\r\n\r\n{}",
                                                  method, target, secret, body.size(), body))
                                  .rest();
    return std::stoi(reply.substr(reply.find(' ')));
  }

  void expect_outcome(const Trial& trial, const std::string& secret, int refusal) const {
    const std::vector<std::string_view> route = split(trial.route, ' ');
    std::string target = trial.target.empty() ? std::string(route[1]) : trial.target;
    std::string body = trial.body;
    if (target.ends_with("/ID")) {
      target.resize(target.size() - 3);
      target += "/" + api("POST", target, std::exchange(body, {})).body.value("id", "");
    }
    const int status = status_of(secret, std::string(route[0]), target, body);
    SCOPED_TRACE(fmt::format("{} {} {} with {}", route[0], target, body, secret));
    if (refusal != 0 && !trial.right.empty()) {
      EXPECT_EQ(status, refusal);
    } else {
      // The first token to lift or delete something leaves nothing for the next.
      EXPECT_THAT(status, ::testing::AnyOf(200, 201, 404));
    }
  }

  [[nodiscard]] Finished ctl_as(const std::string& name, Command arguments) const {
    arguments.insert(arguments.begin(), {program_path("gslbctl"), "--server", kAdminAddress,
                                         "--token-file", folder_.path(name + ".token")});
    return run(arguments);
  }
};

TEST(TokenTrials, CoverEveryRoute) {
  std::set<std::string> routes;
  std::set<std::string> tried;
  for (const admin::Route& route : admin::api_routes()) {
    routes.insert(fmt::format("{} {}", route.method, route.path));
  }
  for (const Trial& trial : every_trial()) tried.insert(trial.route);
  EXPECT_THAT(tried, ::testing::ContainerEq(routes)) << "state each route's right in every_trial()";
}

TEST_F(Tokens, EveryRouteTakesExactlyThoseWithItsRight) {
  std::string text = kSite + two_teams();
  for (const auto& [word, right] : admin::kRightWords) {
    text += token(std::string(word), fmt::format("can: {}", word));
  }
  gslbd_.emplace(folder_, text);

  const auto unless = [](bool allowed) { return allowed ? 0 : 403; };
  for (const Trial& trial : every_trial()) {
    expect_outcome(trial, "", 401);
    expect_outcome(trial, secret_of("nobody"), 401);
    expect_outcome(trial, secret_of("shop"), unless(trial.teams == Teams::kBoth));
    expect_outcome(trial, secret_of("payments"), unless(trial.teams != Teams::kNeither));
    expect_outcome(trial, admin_.token("load.token"),
                   unless(trial.right == "load" || trial.right == "checks"));
    expect_outcome(trial, admin_.token(), 0);
    for (const auto& [word, right] : admin::kRightWords) {
      expect_outcome(trial, secret_of(std::string(word)), unless(trial.right == word));
    }
  }
  EXPECT_THAT(gslbd_->log(), ::testing::Not(HasSubstr("0123456789abcdef")));
}

TEST_F(Tokens, ATeamDrainsItsOwnUseOfASharedPoolUnderItsOwnName) {
  gslbd_.emplace(folder_, kSite + two_teams());
  const auto answer = [](const char* name) { return ask(kNameserver, {.name = name}).summary(); };
  const auto drain_as = [&](const char* name, const char* service) {
    return ctl_as(name, {"drain", "east", "--service", service, "--key", "deploy-41"});
  };
  EXPECT_THAT(ctl_as("payments", {"drain", "east", "--force"}).err,
              HasSubstr("a whole region is beyond the names of the payments token"));
  EXPECT_THAT(drain_as("payments", "www.example.com").err,
              HasSubstr("\"www.example.com\" is beyond the names of the payments token: "
                        "*.pay.example.com, pay-*"));
  EXPECT_THAT(drains(), IsEmpty());
  EXPECT_EQ(admin_.metric(R"(gslbd_admin_requests_refused_total{reason="unauthorized"})"), 2);

  EXPECT_EQ(drain_as("payments", "api.pay.example.com").status, 0);
  EXPECT_TRUE(wait_until([&] { return answer("api.pay.example.com") == kEuWest; }));
  EXPECT_EQ(answer("www.example.com"), kUsEast);
  EXPECT_EQ(drain_as("payments", "api.pay.example.com").status, 0);
  EXPECT_THAT(drains(), SizeIs(1));

  const HttpOutcome same_key =
      http({"POST",
            admin_.url("/v1/drains"),
            secret_of("shop"),
            R"({"region": "east", "service": "www.example.com"})",
            {"Idempotency-Key: deploy-41", "Gslb-Actor: bob with token payments"}});
  EXPECT_EQ(same_key.status, 201);
  const std::vector<json> history = history_of("drain");
  ASSERT_THAT(history, SizeIs(2));
  EXPECT_EQ(history[0]["actor"], "bob with token payments (127.0.0.1) with token shop");
  EXPECT_THAT(history[1].value("actor", ""), ::testing::EndsWith(") with token payments"));
}

TEST_F(Tokens, AReloadReplacesAndWithdrawsThemAllOrNothing) {
  const std::string old_line = token("old", "can: read");
  const std::string new_line = token("new", "can: read");
  gslbd_.emplace(folder_, kSite + old_line);
  const auto reads = [](const char* name) {
    return status_of(secret_of(name), "GET", "/v1/drains") == 200;
  };
  const std::string site = kSite;
  EXPECT_EQ(reload_with(site + "    a: {file: [old.token, new.token], can: read}").status, 200);
  EXPECT_TRUE(reads("old") && reads("new"));
  EXPECT_EQ(reload_with(site + "    a: {file: [new.token, absent], can: read}").status, 422);
  EXPECT_TRUE(reads("old"));
  EXPECT_EQ(reload_with(site + new_line).status, 200);
  EXPECT_TRUE(reads("new") && !reads("old"));

  EXPECT_THAT(
      reload_with(site + new_line + "    b: {file: state/admin.token, can: read}").body.dump(),
      HasSubstr("admin.tokens.b is a copy of admin.token"));
  EXPECT_EQ(reload_with(site.substr(0, site.find("admin:"))).status, 200);
  EXPECT_FALSE(reads("new"));
}

}  // namespace
}  // namespace gslb::test::end_to_end_tests
