// What becomes of the API's objects through reloads, restarts, ramps and rollbacks.

#include <gmock/gmock.h>

#include "base/random.h"
#include "tests/admin/written_site.h"

namespace gslb::test::admin_tests {
namespace {

using nlohmann::json;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

constexpr const char* kWestFirst = "west: {location: [45, -122]}, east: {location: [39, -77]}";
constexpr const char* kEastAlone = "east: {location: [39, -77]}";
constexpr const char* kSomeOfEach = R"({
  "pools": {"web": {"policy": "weighted", "endpoints": [
    {"region": "west", "name": "stable", "addresses": "10.1.0.1", "weight": 95},
    {"region": "west", "name": "canary", "addresses": "10.1.0.2", "weight": 5, "probe": {}}]}},
  "services": {"www.a.test": {"pool": "web"}, "borrower.b.test": {"pool": "filed"}},
  "records": {"note.a.test": {"TXT": {"data": "a"}}, "note.b.test": {"TXT": {"data": "b"}}}})";

std::vector<uint32_t> weights_in(const WrittenSite& site) {
  std::vector<uint32_t> weights;
  for (const model::Endpoint& one :
       site.catalog().model->find_service("www.a.test")->pool->endpoints) {
    weights.push_back(one.weight);
  }
  return weights;
}

TEST(ApiObjects, StopAReloadThatWouldUnseatThemButNeverAStart) {
  const std::pair<SiteFiles, const char*> cases[] = {
      {{.regions = kEastAlone}, "unknown region \"west\""},
      {{.zones = "a.test: {file: a.zone}"}, "borrower.b.test"},
      {{.pools = "", .services = ""}, "pool"},
      {{.services = "www.a.test: {pool: filed}"}, "www.a.test"},
      {{.regions = kWestFirst, .services = "www.a.test: {pool: filed}"}, "belongs to"},
      {{.records = "note TXT filed"}, "note.a.test/TXT belongs to its zone's file"},
      {{.records = "note CNAME mail"}, "CNAME and other data"},
      {{.records = "www A 10.0.0.2"}, "www.a.test"},
      {{.rest = "api: {targets: {}}"}, "10.1.0.2 is outside api.targets.networks"},
  };
  for (const auto& [files, message] : cases) {
    SCOPED_TRACE(message);
    WrittenSite site;
    ASSERT_EQ(site.call("POST /v1/changes", kSomeOfEach).status, 200);
    const json whole = site.served();
    EXPECT_THAT(site.reload(files), HasSubstr(message));
    EXPECT_THAT(site.restart(files),
                ::testing::AllOf(HasSubstr("is held back"), HasSubstr(message)));
    EXPECT_THAT(*site.standing().held_back, SizeIs(::testing::AnyOf(1, 2)));
    EXPECT_EQ(site.reload({}), "");
    EXPECT_THAT(*site.standing().held_back, IsEmpty());
    EXPECT_EQ(site.served(), whole);
  }
}

TEST(ApiObjects, ThatDoNotFitAnotherNodeLeaveItsLastGoodVersion) {
  WrittenSite writer;
  WrittenSite other({.regions = kEastAlone});
  const auto move_to = [&](const char* region) {
    writer.call("PUT /v1/pools/web", fmt::format(R"({{"policy": "failover",
                    "endpoints": {{"region": "{}", "addresses": "10.1.0.1"}}}})",
                                                 region));
    return other.follow(writer.standing().objects);
  };
  EXPECT_EQ(move_to("east"), "");
  EXPECT_THAT(move_to("west"), HasSubstr("pool web of the API is held back"));
  EXPECT_THAT(other.call("GET /v1/pools?owner=api").body["pools"][0].value("problem", ""),
              HasSubstr("unknown region"));
  EXPECT_EQ(other.reload({.regions = std::string("north: {location: [60, 0]}, ") + kEastAlone}),
            "");
  EXPECT_EQ(other.served()["pool web"]["endpoints"][0]["region"], "east");
  EXPECT_EQ(other.reload({}), "");
  EXPECT_EQ(other.served(), writer.served());
}

TEST(ApiObjects, RampTheirWeightsByTheClockAlone) {
  WrittenSite site;
  site.call("POST /v1/changes", kSomeOfEach);
  const auto set = [&](const char* weights, const char* ramp) {
    return site.call("POST /v1/pools/web/weights",
                     fmt::format(R"({{"weights": {{{}}}, "ramp": "{}"}})", weights, ramp));
  };
  EXPECT_EQ(set(R"("stable": 45, "west/Canary": 55)", "100s").body["revision"], 2);
  EXPECT_THAT(weights_in(site), ElementsAre(95, 5));
  site.pass(20500ms);
  EXPECT_THAT(weights_in(site), ElementsAre(85, 15));
  site.restart({});
  EXPECT_THAT(weights_in(site), ElementsAre(85, 15));

  json keys = site.call("GET /v1/pools/web").body;
  keys["split"] = "query";
  site.call("PUT /v1/pools/web", keys.dump());
  site.reload({.regions = kWestFirst});
  site.pass(20s);
  EXPECT_THAT(weights_in(site), ElementsAre(75, 25));

  set(R"("stable": 1, "canary": 0)", "10s");
  EXPECT_THAT(weights_in(site), ElementsAre(75, 25));
  site.pass(9900ms);
  EXPECT_THAT(weights_in(site), ElementsAre(99, 1));
  site.pass(100ms);
  EXPECT_THAT(weights_in(site), ElementsAre(1, 0));
  EXPECT_EQ(site.standing().next_ramp_step(), kNever);
  EXPECT_THAT(set(R"("canary": 0)", "10s").body["changes"], IsEmpty());

  set(R"("canary": 1)", "100s");
  site.pass(10s);
  EXPECT_THAT(weights_in(site), ElementsAre(190, 10));
  site.call("POST /v1/rollback", R"({"revision": 1})");
  EXPECT_THAT(weights_in(site), ElementsAre(95, 5));
  EXPECT_EQ(site.standing().next_ramp_step(), kNever);
}

TEST(ApiObjects, RampEachShareEvenlyWhateverTheWeightsAddUpTo) {
  Random random(1);
  const auto any_weight = [&] { return std::array{0, 1, 3, 90, 5000}[random.below(5)]; };
  for (int round = 0; round < 20; ++round) {
    WrittenSite site;
    site.call("POST /v1/changes", kSomeOfEach);
    if (round % 2 == 1) {
      json keys = site.call("GET /v1/pools/web").body;
      keys["policy"] = "nearest";
      keys["endpoints"].push_back({{"region", "east"}, {"addresses", "10.2.0.1"}, {"weight", 700}});
      ASSERT_EQ(site.call("PUT /v1/pools/web", keys.dump()).status, 200);
    }
    const auto set_canarys_share = [&](const char* ramp) {
      const int stable = any_weight();
      const int canary = std::max(any_weight(), stable == 0 ? 1 : 0);
      site.call("POST /v1/pools/web/weights",
                json{{"weights", {{"stable", stable}, {"canary", canary}}}, {"ramp", ramp}}.dump());
      return static_cast<double>(canary) / (stable + canary);
    };
    const double from = set_canarys_share("0s");
    const double to = set_canarys_share("100s");
    for (int second = 0; second <= 100; second += 10, site.pass(10s)) {
      const std::vector<uint32_t> weights = weights_in(site);
      ASSERT_NEAR(static_cast<double>(weights[1]) / (weights[0] + weights[1]),
                  std::lerp(from, to, second / 100.0), 0.011)
          << "round " << round << ", second " << second;
    }
  }
}

TEST(Revisions, SayWhatDifferedInWritesAndInReloads) {
  WrittenSite site;
  const auto latest = [&] { return site.call("GET /v1/revisions").body["revisions"][0]; };
  site.call("POST /v1/changes?force=true", kSomeOfEach, {{"gslb-actor", "alice"}});
  EXPECT_EQ(latest()["summary"],
            "added pool web; added services borrower.b.test, www.a.test; "
            "added record sets note.a.test/TXT, note.b.test/TXT");
  EXPECT_EQ(latest()["actor"], "alice (0.0.0.0)");
  EXPECT_EQ(latest()["forced"], true);

  const json preview = site.call("POST /v1/pools/web/weights?dry_run=true",
                                 R"({"weights": {"canary": 95}, "ramp": "1h"})")
                           .body["diff"];
  EXPECT_EQ(preview["pools"][0]["settings"][0]["weight"], json::parse(R"({"from": 5, "to": 95})"));
  site.call("POST /v1/pools/web/weights", R"({"weights": {"canary": 95}})");
  EXPECT_EQ(latest()["changes"][0]["differences"],
            json::parse(R"([{"path": "endpoints[1].weight", "from": 5, "to": 95}])"));

  site.reload({.regions = kWestFirst});
  EXPECT_EQ(latest()["revision"], 2);
  site.reload({.services = "file.a.test: {pool: filed, ttl: 5s}, new.a.test: {pool: filed}",
               .records = "mail A 10.0.0.26\n@ MX 10 mail",
               .rest = "nsid: one"});
  EXPECT_EQ(latest()["summary"],
            "added service new.a.test; added record set a.test/MX; added setting nsid; "
            "changed service file.a.test; changed record set mail.a.test/A");
  EXPECT_EQ(latest()["changes"][1]["differences"],
            json::parse(R"([{"path": "ttl", "from": "30s", "to": "5s"}])"));

  EXPECT_EQ(site.call("POST /v1/rollback", R"({"revision": 2})").status, 409);
  const json undone = site.call("POST /v1/rollback", R"({"revision": 1})").body;
  EXPECT_EQ(undone["summary"], "back to revision 1: changed pool web");
  EXPECT_THAT(undone["warnings"].dump(), HasSubstr("does not undo the 1 reload"));
}

std::pair<std::string, std::string> random_write(Random& random) {
  const auto any = [&](std::initializer_list<const char*> words) {
    return words.begin()[random.below(words.size())];
  };
  const auto pool_keys = [&] {
    const std::string endpoint =
        random.chance(0.3) ? fmt::format(R"("pool": "{}")", any({"p0", "p1", "filed"}))
                           : fmt::format(R"("addresses": "10.1.0.{}")", 1 + random.below(3));
    return fmt::format(R"({{"policy": "failover", "endpoints": {{"region": "{}", {}}}}})",
                       any({"east", "west"}), endpoint);
  };
  const std::string name = fmt::format("n{}.{}", random.below(3), any({"a.test", "b.test"}));
  const std::string method = random.chance(0.3) ? "DELETE" : "PUT";
  const uint64_t kind = random.below(3);
  if (kind == 0) return {fmt::format("{} /v1/pools/p{}", method, random.below(3)), pool_keys()};
  if (kind == 1) return {fmt::format("{} /v1/services/{}", method, name), pool_keys()};
  return {fmt::format("{} /v1/zones/{}/records/{}/{}", method, name.substr(3), name,
                      any({"TXT", "TXT", "CNAME"})),
          fmt::format(R"({{"data": "x{}.c.test."}})", random.below(2))};
}

// Whatever led there, a node serves what a new one with the same files and objects would.
TEST(Revisions, LeadToTheSameAnswersByEveryPath) {
  const std::vector<SiteFiles> variants{{},
                                        {.regions = kWestFirst},
                                        {.records = "mail A 10.0.0.26"},
                                        {.rest = "geo: {networks: {10.0.0.0/8: east}}"}};
  for (uint64_t seed = 1; seed <= 4; ++seed) {
    Random random(seed);
    WrittenSite site;
    WrittenSite follower;
    std::map<int64_t, json> past;
    size_t variant = 0;
    for (int step = 0; step < 80; ++step) {
      SCOPED_TRACE(fmt::format("seed {}, step {}", seed, step));
      if (random.chance(0.15)) {
        variant = random.below(variants.size());
        ASSERT_EQ(site.reload(variants[variant]), "");
        ASSERT_EQ(follower.reload(variants[variant]), "");
        past.clear();
      } else if (random.chance(0.15) && !past.empty()) {
        const auto& [revision, served] = *std::next(past.begin(), std::ssize(past) / 2);
        ASSERT_EQ(site.call("POST /v1/rollback", json{{"revision", revision}}.dump()).status, 200);
        ASSERT_EQ(site.served(), served);
      } else {
        const auto [request, body] = random_write(random);
        site.call(request, body);
      }
      past[site.standing().objects.revision] = site.served();
      if (random.chance(0.7)) continue;
      ASSERT_EQ(follower.follow(site.standing().objects), "");
      ASSERT_EQ(follower.served(), site.served());
    }
    const json before = site.served();
    EXPECT_EQ(site.restart(variants[variant]), "");
    EXPECT_EQ(site.served(), before);
    EXPECT_GT(site.standing().objects.revision, 25);
  }
}

}  // namespace
}  // namespace gslb::test::admin_tests
