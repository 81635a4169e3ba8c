#include <gtest/gtest.h>

#include <algorithm>

#include "base/random.h"
#include "base/text.h"
#include "tests/model/virtual_server.h"
#include "tests/support/must.h"
#include "tests/support/rounds.h"
#include "zones/dnssec/key_files.h"

namespace gslb::test::model_tests {
namespace {

constexpr std::array kRegionNames{"india", "europe", "east", "west", "south"};
constexpr std::array kLocations{"19.1, 72.9", "50.1, 8.7", "38.9, -77.4", "37.4, -122", "-23, -46"};
constexpr size_t kUsedRegions = 4;
constexpr size_t kNames = 5;
constexpr size_t kPools = 2;
constexpr size_t kHosts = 3;  // Of each region, and few so that pools share them.

constexpr size_t kUnsignedNames = 3;

// Records whose answers, or whose warnings, depend on which services there are.
constexpr std::array kZoneLines{"* A 127.8.8.8\n", "below.s1 TXT text\n",
                                "s1 MX 10 s2\n",   "s0 HTTPS 1 . ipv4hint=127.8.8.8\n",
                                "@ NS s2\n",       "www HTTPS 1 s1 ipv4hint=127.8.8.8\n",
                                "s3 TXT text\n",   "s4 CAA 0 issue ca.example\n"};

std::string service_name(size_t id) {
  return fmt::format("s{}.example.{}", id, id < kUnsignedNames ? "com" : "org");
}
std::string host(size_t region, size_t number) {
  return fmt::format("127.1.{}.{}", region, number);
}

// Lives through a random history, and compares itself with a fresh server at every step.
class RandomHistory {
 public:
  explicit RandomHistory(uint64_t seed) : random_(seed) {
    for (std::string& pool : pools_) pool = random_pool();
    for (size_t id = 0; id < kNames; ++id) services_[id] = random_service();
    shuffle_regions();
    folder_.zones = "example.com: {file: zone}, example.org: {file: zone, dnssec: {keys: keys}}";
    // Unlike ECDSA, it signs the same data alike every time.
    const auto key = zones::SigningKey::generate(*zones::Name::parse("example.org"),
                                                 zones::KeyAlgorithm::kEd25519, 3600);
    must(zones::store_new_key(folder_.path("keys"), key, {.activate = wall_now()}));
    write_zone();
    write_included_records();
    write_files();
    server_.emplace(folder_);
  }

  void step() {
    const std::array<void (RandomHistory::*)(), 10> steps{
        &RandomHistory::change, &RandomHistory::change,  &RandomHistory::flip_hosts,
        &RandomHistory::drain,  &RandomHistory::lift,    &RandomHistory::flip_hosts,
        &RandomHistory::report, &RandomHistory::restart, &RandomHistory::wait,
        &RandomHistory::wait};
    (this->*pick(steps))();
    server_->pass(from_seconds(random_.between(0, 3)));
    const VirtualServer twin = server_->twin();
    ASSERT_EQ(zone_warnings_of(*server_), zone_warnings_of(twin));
    ASSERT_EQ(answers_of(*server_), answers_of(twin)) << folder_.read("gslbd.yaml");
  }

 private:
  template <typename Items>
  const typename Items::value_type& pick(const Items& items) {
    return items[random_.below(items.size())];
  }

  std::string random_endpoint(size_t region, std::string_view name) {
    std::string addresses = host(region, random_.below(kHosts - 1));
    if (random_.chance(0.3)) addresses += ", " + host(region, kHosts - 1);
    if (random_.chance(0.3)) addresses += fmt::format(", 'fd00::{}'", region);
    return fmt::format("{{region: {}, name: {}, addresses: [{}], weight: {}}}",
                       kRegionNames[region], name, addresses, pick(std::array{0, 1, 1, 1, 3}));
  }

  std::string random_pool() {
    // Always in europe and in both families, to which a strict rule may confine its clients.
    std::vector<std::string> endpoints{"{region: europe, addresses: [127.1.1.0, 'fd00::1']}"};
    for (size_t region = 0; region < kUsedRegions; ++region) {
      if (random_.chance(0.7)) endpoints.push_back(random_endpoint(region, "blue"));
      if (random_.chance(0.2)) endpoints.push_back(random_endpoint(region, "green"));
    }
    return fmt::format(
        "policy: {}, all_down: {}, {}{}endpoints: [{}]",
        pick(std::array{"nearest", "latency", "failover", "weighted"}),
        pick(std::array{"open", "servfail", "{addresses: [127.9.9.9, 'fd09::9']}"}),
        pick(std::array{"probe: {type: tcp}, ", "probe: {type: tcp}, ", "probe: {}, ", ""}),
        random_.chance(0.3) ? "geo: {countries: {DE: {regions: europe, strict: true}}}, " : "",
        join(endpoints, ", "));
  }

  // Empty for none.
  std::string random_service() {
    if (random_.chance(0.15)) return "";
    const std::string ttl = pick(std::array{"", "ttl: 10s, ", "min_ttl: 5s, "});
    return ttl +
           (random_.chance(0.5) ? fmt::format("pool: p{}", random_.below(kPools)) : random_pool());
  }

  void shuffle_regions() {
    std::vector<std::string> regions;
    for (size_t id = 0; id < kUsedRegions + random_.below(2); ++id) {
      const char* load = pick(
          std::array{"", "load: {}", "load: {}", "load: {ejection: {errors: e, requests: r}}"});
      regions.insert(
          regions.begin() + random_.below(regions.size() + 1),
          fmt::format("  {}: {{location: [{}], {}}}\n", kRegionNames[id], kLocations[id], load));
    }
    regions_ = "regions:\n" + join(regions, "");
  }

  // The server takes every stamp on trust here, so no two versions of a file have one size.
  void write_version(std::string_view name, std::string text) {
    text.resize(1000 + ++versions_, '\n');
    folder_.write(name, text);
  }

  void write_zone() {
    write_version("zone", fmt::format("$TTL 300\n@ SOA ns.example.net. admin 1 7200 900 86400 {}\n"
                                      "@ NS ns.example.net.\n$INCLUDE records\n",
                                      pick(std::array{30, 60})));
  }

  void write_included_records() {
    std::string text;
    for (const char* line : kZoneLines) text += random_.chance(0.4) ? line : "";
    write_version("records", text);
  }

  void write_files() {
    std::string pools = "pools:\n";
    for (size_t id = 0; id < kPools; ++id) pools += fmt::format("  p{}: {{{}}}\n", id, pools_[id]);
    folder_.write("pools.yaml", pools);
    std::vector<std::string> services;
    for (size_t id = 0; id < kNames; ++id) {
      if (services_[id].empty()) continue;
      services.insert(services.begin() + random_.below(services.size() + 1),
                      fmt::format("\n  {}: {{{}}}", service_name(id), services_[id]));
    }
    folder_.configure(
        fmt::format("{}include: pools.yaml\nservices: {{{}}}", regions_, join(services, ",")));
  }

  void change() {
    if (random_.chance(0.15)) shuffle_regions();
    if (random_.chance(0.15)) write_zone();
    if (random_.chance(0.2)) write_included_records();
    if (random_.chance(0.3)) pools_[random_.below(kPools)] = random_pool();
    for (std::string& service : services_) {
      if (random_.chance(0.3)) service = random_service();
    }
    write_files();
    if (random_.chance(0.5)) {
      ASSERT_EQ(server_->reload(), "");
      return;
    }
    server_->stage_reload();
    const std::array meanwhile{&RandomHistory::flip_hosts, &RandomHistory::drain,
                               &RandomHistory::lift, &RandomHistory::report};
    for (int count = 0; count < 2; ++count) (this->*pick(meanwhile))();
    server_->commit_reload();
  }

  void flip_hosts() {
    const size_t region = random_.below(kUsedRegions);
    const bool fail = random_.chance(0.5);
    const bool hang = random_.chance(0.5);
    for (size_t number = 0; number <= kHosts; ++number) {
      if (random_.chance(0.2)) continue;
      const std::string one =
          number < kHosts ? host(region, number) : fmt::format("fd00::{}", region);
      server_->failing.erase(one);
      server_->hanging.erase(one);
      if (fail) server_->failing.insert(one);
      if (hang) server_->hanging.insert(one);
    }
    server_->pass(5s);
  }

  void drain() {
    steering::Drain drain{.region = kRegionNames[random_.below(kUsedRegions)],
                          .percent = pick(std::array{30.0, 100.0}),
                          .starts_at = server_->now() + pick(std::array{0s, 0s, 20s}),
                          .ramp = pick(std::array{0s, 30s})};
    if (random_.chance(0.5)) drain.service = service_name(random_.below(kNames));
    if (!drain.service.empty() && random_.chance(0.3)) drain.endpoint = "blue";
    if (random_.chance(0.3)) drain.ends_at = drain.starts_at + 40s;
    server_->drain(drain);
  }

  void lift() {
    std::vector<steering::Drain> drains = server_->engine().drains();
    std::erase_if(drains, [&](const steering::Drain&) { return random_.chance(0.6); });
    server_->send(steering::DrainsChanged{drains});
  }

  void report() {
    const char* region = kRegionNames[random_.below(kUsedRegions)];
    const probes::RequestCounts counts{.errors = pick(std::array{0.0, 90.0}), .requests = 100};
    for (int times = 0; times < 3; ++times) {
      server_->pass(1s);
      server_->send(steering::FeedRead{
          region, probes::LoadReport{random_.between(0.3, 1.6), "cpu", server_->now(), counts}});
    }
  }

  // The store does not hold a breaker's streak, which bears on nothing but the TTL.
  void restart() {
    const std::vector<std::string> before = endpoints_given();
    server_->restart();
    ASSERT_EQ(endpoints_given(), before);
  }

  void wait() { server_->pass(pick(std::array{10s, 60s, 200s})); }

  [[nodiscard]] std::vector<std::string> endpoints_given() const {
    std::vector<std::string> given;
    for (size_t id = 0; id < kNames; ++id) {
      for (int index = 0; index < 30 && !services_[id].empty(); ++index) {
        const steering::Decision decision =
            server_->decide(service_name(id), kBlocks[index % 3], index);
        given.push_back(
            fmt::format("s{} {} {} /{}", id, index, decision.fingerprint, decision.scope));
      }
    }
    return given;
  }

  [[nodiscard]] std::vector<std::string> zone_warnings_of(const VirtualServer& server) const {
    std::vector<std::string> lines;
    for (const std::string_view line : split(server.warnings, '\n')) {
      if (line.starts_with(folder_.path("records"))) lines.emplace_back(line);
    }
    return lines;
  }

  static std::vector<std::string> answers_of(const VirtualServer& server) {
    std::vector<std::string> answers;
    for (size_t id = 0; id < kNames; ++id) {
      for (int index = 0; index < 24; ++index) {
        answers.push_back(server.reply(service_name(id), index % 4 == 0 ? "AAAA" : "A",
                                       kBlocks[index % 3], index));
      }
      for (const char* type : {"TXT", "MX", "CAA", "HTTPS", "NSEC"}) {
        answers.push_back(server.reply(service_name(id), type, kBerlin, 0));
      }
    }
    return answers;
  }

  static constexpr std::array kBlocks{kMumbai, kBerlin, kBoston};

  Random random_;
  ConfigFolder folder_;
  size_t versions_ = 0;
  std::string regions_;
  std::array<std::string, kPools> pools_;
  std::array<std::string, kNames> services_;
  std::optional<VirtualServer> server_;
};

class AnyHistory : public ::testing::TestWithParam<uint64_t> {};

TEST_P(AnyHistory, EndsInTheAnswersOfAFreshServerWithTheSameState) {
  RandomHistory history(GetParam());
  for (int step = 0; step < 60; ++step) ASSERT_NO_FATAL_FAILURE(history.step()) << "step " << step;
}

INSTANTIATE_TEST_SUITE_P(Seeds, AnyHistory, ::testing::Range<uint64_t>(0, seed_count(10)));

}  // namespace
}  // namespace gslb::test::model_tests
