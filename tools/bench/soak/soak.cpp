// Every kind of change at once and without a pause, with every answer checked, to see whether a
// server's memory or descriptors grow.

#include <algorithm>
#include <cstdio>
#include <span>
#include <thread>

#include "tools/bench/parts.h"
#include "tools/bench/report.h"
#include "tools/bench/soak/examiner.h"
#include "tools/bench/soak/soak_site.h"

namespace gslb::bench {
namespace {

constexpr Duration kSettledTime = 250ms;
constexpr size_t kSoakRows = 15;
constexpr double kAllowedMemoryGrowth = 0.02;

struct SoakSample {
  Duration elapsed;
  int rounds;
  uint64_t answers;
  double megabytes;
  double descriptors;  // Of both nodes, since a process can pass a leak on to its successor.
};

class Soak {
 public:
  explicit Soak(const Bench& bench)
      : site_(bench),
        keys_(site_.addresses().front()),
        examiner_(site_.addresses(), keys_, site_.scenario(), bench.clients, belief()) {
    for (Changeable& subject : site_.changeables()) {
      changers_.emplace_back(std::move(subject), site_.addresses(), keys_);
    }
  }

  // One region fails and recovers, and another is drained and restored, among three reloads. One
  // node is upgraded, after another of those steps in each round.
  SoakSample play_round() {
    const int failing = rounds_ % SoakSite::kTroubledRegions;
    const int drained = (failing + 1) % SoakSite::kTroubledRegions;
    const std::vector<std::function<void()>> steps{
        [&] { fail(failing); },    [&] { raise_ttl(); },
        [&] { drain(drained); },   [&] { site_.reload_broken_file(); },
        [&] { recover(failing); }, [&] { raise_ttl(); },
        [&] { undrain(drained); }};
    for (size_t step = 0; step < steps.size(); ++step) {
      steps[step]();
      if (step == rounds_ % steps.size()) upgrade();
    }
    for (const char* path : {"/metrics", "/v1/status", "/v1/history", "/v1/revisions"}) {
      site_.call(0, "GET", path, "", 200);
    }
    return {steady_now() - began_, ++rounds_, examiner_.right_answers(),
            site_.lasting_node().resident_megabytes(), fewest_descriptors()};
  }

  void print_changes() const {
    std::vector<Row> rows(2);
    for (const Changer& changer : changers_) {
      rows[0].push_back(changer.title());
      rows[1].push_back(std::to_string(changer.changes()));
    }
    print_table("Changes that were served meanwhile", rows);
  }

 private:
  [[nodiscard]] Belief belief() const { return {~out_, out_, {ttl_}}; }

  // Probes, clients and lookups each hold one for a moment.
  double fewest_descriptors() {
    constexpr int kCounts = 20;
    size_t fewest = SIZE_MAX;
    for (int count = 0; count < kCounts; ++count, std::this_thread::sleep_for(10ms)) {
      fewest = std::min(fewest, site_.lasting_node().open_descriptors() +
                                    site_.upgraded_node().open_descriptors());
    }
    return static_cast<double>(fewest);
  }

  // `act` returns once every node has done what `out_` and `ttl_` now say.
  void change(Belief before, const std::function<void()>& act) {
    before.include(belief());
    examiner_.expect(before);
    act();
    examiner_.expect(belief());
    std::this_thread::sleep_for(kSettledTime);
    examiner_.check();
    for (Changer& changer : changers_) changer.check();
  }

  void set_out(int region, bool is_out, const std::function<void()>& act) {
    const Belief before = belief();
    out_[region] = is_out;
    change(before, [&] {
      act();
      for (const std::string& server : site_.addresses()) await_answers(server, region, !is_out);
    });
  }

  void fail(int region) {
    const std::optional<MockHealth> ways[] = {{}, MockHealth::kFailing, MockHealth::kHanging};
    set_out(region, true, [&] { site_.set_health(region, ways[rounds_ % std::size(ways)]); });
  }

  void recover(int region) {
    set_out(region, false, [&] { site_.set_health(region, MockHealth::kOk); });
  }

  void drain(int region) {
    const std::string order = fmt::format(R"({{"region": "r{}"}})", region);
    set_out(region, true, [&] { site_.call(rounds_, "POST", "/v1/drains", order, 201); });
  }

  void undrain(int region) {
    const std::string path = fmt::format("/v1/drains?region=r{}", region);
    set_out(region, false, [&] { site_.call(rounds_ + 1, "DELETE", path, "", 200); });
  }

  void raise_ttl() {
    const Belief before = belief();
    ++ttl_;
    change(before, [&] { site_.reload_with_ttl(ttl_); });
  }

  void upgrade() {
    Belief meanwhile = belief();
    meanwhile.being_replaced = true;
    change(meanwhile, [&] { site_.upgraded_node().replace(); });
  }

  void await_answers(const std::string& server, int region, bool from_it) const {
    const std::string& subnet = examiner_.neighbour_of(region);
    for (int service = 0; service < site_.scenario().services; ++service) {
      const auto has_changed = [&] {
        const test::DnsReply reply = test::ask(server, {service_name(service), "A", subnet});
        return (reply.summary() == endpoint_address(service, region)) == from_it;
      };
      if (test::wait_until(has_changed)) continue;
      throw std::runtime_error(
          fmt::format("r{} never went {} at {}", region, from_it ? "in" : "out", server));
    }
  }

  Belief::Regions out_;
  uint32_t ttl_ = SoakSite::kFirstTtl;
  int rounds_ = 0;
  SoakSite site_;
  const ZoneKeys keys_;
  Examiner examiner_;
  std::list<Changer> changers_;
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
  print_table("Soak: each round is a failure, a drain, their ends, three reloads and an upgrade",
              rows);
}

// The first third is for warming up, and the last is held against the second. Medians are compared,
// since both figures stray either way in single rounds.
void judge_soak(std::span<const SoakSample> samples) {
  const size_t third = samples.size() / 3;
  const auto growth = [&](double SoakSample::*field) {
    const auto typical = [&](std::span<const SoakSample> part) {
      std::vector<double> values;
      for (const SoakSample& sample : part) values.push_back(sample.*field);
      return median(values);
    };
    return std::pair(typical(samples.last(2 * third).first(third)), typical(samples.last(third)));
  };
  const auto [memory_before, memory_after] = growth(&SoakSample::megabytes);
  const auto [files_before, files_after] = growth(&SoakSample::descriptors);
  fmt::print(
      "\nFrom the second third to the last: median memory {:.1f} to {:.1f} MB, median "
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
  soak.print_changes();
  judge_soak(samples);
}

}  // namespace gslb::bench
