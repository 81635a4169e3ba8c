// Failures, drains and reloads without a pause, with every answer checked, to see whether the
// server's memory or descriptors grow.

#include <algorithm>
#include <cstdio>
#include <span>

#include "tests/support/admin_client.h"
#include "tests/support/must.h"
#include "tests/support/paths.h"
#include "tools/bench/examiner.h"
#include "tools/bench/parts.h"
#include "tools/bench/report.h"
#include "tools/mock_region/mock_region.h"

namespace gslb::bench {
namespace {

constexpr int kSoakServices = 50;
// The others have load feeds, whose slow start would make the right answer a matter of chance.
constexpr int kTroubledRegions = 4;
constexpr Duration kSettledTime = 250ms;
constexpr uint32_t kFirstTtl = 30;
constexpr size_t kSoakRows = 15;
constexpr double kAllowedMemoryGrowth = 0.02;

std::string mock_address(int region) { return fmt::format("127.1.0.{}:8080", region + 1); }

// Each TTL comes with another spare service, so that reloads add and remove names and probes too.
std::string soak_config(const Scenario& scenario, const SocketAddress& address, uint32_t ttl) {
  std::string text = fmt::format(R"(listen: ["{}"]
workers: 2
admin: {{}}
geo: {{databases: ["{}"]}}
zones:
  {}: {{nameservers: [ns.example.net]}}
regions:
)",
                                 address.to_string(), scenario.database, kZone);
  const int regions = static_cast<int>(scenario.regions.size());
  for (int id = 0; id < regions; ++id) {
    const std::string feed =
        fmt::format(", load: {{url: 'http://{}/load', interval: 1s}}", mock_address(id));
    text += fmt::format("  r{}: {{location: [{}, {}]{}}}\n", id, scenario.regions[id].latitude,
                        scenario.regions[id].longitude, id < kTroubledRegions ? "" : feed);
  }
  text += "services:\n";
  for (int service = 0; service <= scenario.services; ++service) {
    const bool spare = service == scenario.services;
    text += fmt::format(R"(  {}:
    ttl: {}
    probe: {{host: {}, interval: 200ms, timeout: 1s, fall: 2, cooldown: 200ms, max_cooldown: 400ms}}
    endpoints:
)",
                        spare ? fmt::format("spare{}.{}", ttl, kZone) : service_name(service), ttl,
                        spare ? fmt::format("spare{}.example", ttl) : "shared.example");
    for (int id = 0; id < regions; ++id) {
      text += fmt::format("      - {{region: r{}, addresses: {}, probe_address: '{}'}}\n", id,
                          endpoint_address(service, id), mock_address(id));
    }
  }
  return text;
}

std::unique_ptr<MockRegion> open_mock(int region) {
  auto mock = test::must(MockRegion::start(test::must(SocketAddress::parse(mock_address(region)))));
  mock->set_utilization(0.3);
  return mock;
}

std::vector<std::unique_ptr<MockRegion>> open_mocks(size_t count) {
  std::vector<std::unique_ptr<MockRegion>> mocks;
  while (mocks.size() < count) mocks.push_back(open_mock(static_cast<int>(mocks.size())));
  return mocks;
}

test::Command soak_recipe(const Scenario& scenario, const SocketAddress& address,
                          const test::TempFolder& folder) {
  return {test::program_path("gslbd"), "-c",
          folder.write("gslbd.yaml", soak_config(scenario, address, kFirstTtl))};
}

struct SoakSample {
  Duration elapsed;
  int rounds;
  uint64_t answers;
  double megabytes;
  double descriptors;
};

class Soak {
 public:
  explicit Soak(const Bench& bench)
      : scenario_{bench.scenario.database, kSoakServices, bench.scenario.regions},
        mocks_(open_mocks(scenario_.regions.size())),
        server_("gslbd", soak_recipe, scenario_, test::must(SocketAddress::parse("127.0.0.1:53")),
                bench.cores),
        admin_("http://127.0.0.1:8053", server_.folder().path("state")),
        examiner_(server_.address(), scenario_, bench.clients, belief()) {}

  // One region fails and recovers, and another is drained and restored, among three reloads.
  SoakSample play_round() {
    const int failing = rounds_ % kTroubledRegions;
    const int drained = (failing + 1) % kTroubledRegions;
    change([&] { out_.set(failing); }, [&] { fail(failing); });
    change([&] { ++ttl_; }, [&] { reload(soak_config(scenario_, server_.address(), ttl_), 200); });
    change(
        [&] { out_.set(drained); },
        [&] { call("POST", "/v1/drains", fmt::format(R"({{"region": "r{}"}})", drained), 201); });
    change([] {}, [&] { reload("services: broken", 422); });
    change([&] { out_.reset(failing); }, [&] { recover(failing); });
    change([&] { ++ttl_; }, [&] { reload(soak_config(scenario_, server_.address(), ttl_), 200); });
    change([&] { out_.reset(drained); },
           [&] { call("DELETE", fmt::format("/v1/drains?region=r{}", drained), "", 200); });
    for (const char* path : {"/metrics", "/v1/status", "/v1/history"}) call("GET", path, "", 200);
    return {steady_now() - began_, ++rounds_, examiner_.right_answers(),
            server_.resident_megabytes(), static_cast<double>(server_.open_descriptors())};
  }

 private:
  [[nodiscard]] Belief belief() const { return {~out_, out_, {ttl_}}; }

  // `foresee` notes what `act` will do, and `act` returns once the server has done it.
  void change(const std::function<void()>& foresee, const std::function<void()>& act) {
    Belief either = belief();
    foresee();
    either.include(belief());
    examiner_.expect(either);
    act();
    examiner_.expect(belief());
    std::this_thread::sleep_for(kSettledTime);
    if (const std::string mistake = examiner_.mistake(); !mistake.empty()) {
      throw std::runtime_error(fmt::format("in round {}, {}", rounds_ + 1, mistake));
    }
  }

  void fail(int region) {
    if (rounds_ % 3 == 0) {
      mocks_[region].reset();
    } else {
      mocks_[region]->set_health(rounds_ % 3 == 1 ? MockHealth::kFailing : MockHealth::kHanging);
    }
    await_answers(region, false);
  }

  void recover(int region) {
    if (!mocks_[region]) mocks_[region] = open_mock(region);
    mocks_[region]->set_health(MockHealth::kOk);
    await_answers(region, true);
  }

  void await_answers(int region, bool from_it) const {
    const std::string& subnet = examiner_.neighbour_of(region);
    for (int service = 0; service < scenario_.services; ++service) {
      const auto has_changed = [&] {
        const test::DnsReply reply =
            test::ask(server_.address().to_string(), {service_name(service), "A", subnet});
        return (reply.summary() == endpoint_address(service, region)) == from_it;
      };
      if (test::wait_until(has_changed)) continue;
      throw std::runtime_error(fmt::format("r{} never went {}", region, from_it ? "up" : "down"));
    }
  }

  void reload(const std::string& text, int status) const {
    server_.folder().write("gslbd.yaml", text);
    call("POST", "/v1/reload", "", status);
  }

  void call(const std::string& method, const std::string& path, const std::string& body,
            int status) const {
    const test::HttpOutcome outcome = admin_.call(method, path, body);
    if (outcome.status == status) return;
    throw std::runtime_error(
        fmt::format("{} {}: {} {}", method, path, outcome.status, outcome.body));
  }

  const Scenario scenario_;
  Belief::Regions out_;
  uint32_t ttl_ = kFirstTtl;
  int rounds_ = 0;
  std::vector<std::unique_ptr<MockRegion>> mocks_;
  Server server_;
  test::AdminClient admin_;
  Examiner examiner_;
  const Time began_ = steady_now();
};

void print_soak(const std::vector<SoakSample>& samples) {
  std::vector<Row> rows{{"Time", "Rounds", "Right answers", "Resident MB", "Descriptors"}};
  const size_t shown = std::min(kSoakRows, samples.size());
  for (size_t row = 0; row < shown; ++row) {
    const SoakSample& sample = samples[row * (samples.size() - 1) / (shown - 1)];
    rows.push_back({format_duration(std::chrono::round<std::chrono::seconds>(sample.elapsed)),
                    std::to_string(sample.rounds), std::to_string(sample.answers),
                    fixed(sample.megabytes, 1), fixed(sample.descriptors)});
  }
  print_table("Soak: each round is a failure, a recovery, a drain, its end and three reloads",
              rows);
}

// The first third is for warming up, and the last is held against the second. Probes and clients
// hold descriptors for a moment, so the fewest are compared.
void judge_soak(std::span<const SoakSample> samples) {
  const size_t third = samples.size() / 3;
  const auto growth = [&](double SoakSample::*field, double share) {
    const auto typical = [&](std::span<const SoakSample> part) {
      std::vector<double> values;
      for (const SoakSample& sample : part) values.push_back(sample.*field);
      return percentile(values, share);
    };
    return std::pair(typical(samples.last(2 * third).first(third)), typical(samples.last(third)));
  };
  const auto [memory_before, memory_after] = growth(&SoakSample::megabytes, 0.5);
  const auto [files_before, files_after] = growth(&SoakSample::descriptors, 0);
  fmt::print(
      "\nFrom the second third to the last: median memory {:.1f} to {:.1f} MB, fewest "
      "descriptors {} to {}.\n",
      memory_before, memory_after, files_before, files_after);
  std::fflush(stdout);
  if (memory_after > memory_before * (1 + kAllowedMemoryGrowth)) {
    throw std::runtime_error("memory grew by more than " + percent(kAllowedMemoryGrowth));
  }
  if (files_after > files_before) throw std::runtime_error("descriptors grew");
  fmt::print("Passed: both are flat, and none of {} answers was wrong or lost.\n",
             samples.back().answers);
}

}  // namespace

void measure_soak(const Bench& bench) {
  constexpr size_t kFewestRounds = 3;
  Soak soak(bench);
  std::vector<SoakSample> samples;
  while (samples.size() < kFewestRounds || samples.back().elapsed < bench.effort.soak) {
    samples.push_back(soak.play_round());
  }
  print_soak(samples);
  judge_soak(samples);
}

}  // namespace gslb::bench
