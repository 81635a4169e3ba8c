// Steering by latency: what a map adds to an answer, and samples coming in through the admin API.

#include "base/random.h"
#include "tests/support/admin_client.h"
#include "tests/support/must.h"
#include "tools/bench/parts.h"
#include "tools/bench/report.h"
#include "tools/bench/rounds.h"

namespace gslb::bench {
namespace {

constexpr size_t kSamplesInABatch = 5000;
constexpr const char* kIntakeKeys = "admin: {}\nlatency: {build: true, interval: 24h}";

// Each client views each region once.
std::vector<std::string> sample_batches(const Bench& bench) {
  std::vector<std::string> batches;
  Random random(1);
  size_t count = 0;
  for (const ClientSubnet& client : bench.clients) {
    const std::string host = client.prefix.substr(0, client.prefix.rfind('.')) + ".77";
    for (size_t region = 0; region < bench.scenario.regions.size(); ++region) {
      if (count++ % kSamplesInABatch == 0) batches.emplace_back(R"({"samples": [)");
      batches.back() += fmt::format(R"({{"client": "{}", "region": "r{}", "ms": {:.1f}}},)", host,
                                    region, random.between(5, 300));
    }
  }
  for (std::string& batch : batches) batch.replace(batch.size() - 1, 1, "]}");
  return batches;
}

// Gives each client an entry that sends it away from its nearest region, and expects that of it.
std::string draw_latency_map(const Bench& bench, Workload& workload) {
  const size_t regions = bench.scenario.regions.size();
  std::string map = "version 1\n";
  Random random(4);
  for (size_t client = 0; client < workload.size(); ++client) {
    uint8_t& region = workload[client].nearest_region;
    region = (region + 1 + random.below(regions - 1)) % regions;
    map += fmt::format("{} r{}\n", bench.clients[client].prefix, region);
  }
  return map;
}

void measure_mapped_answers(const Bench& bench) {
  Workload mapped = bench.workload;
  const std::string map = draw_latency_map(bench, mapped);
  const Recipe by_latency = [&map](Scenario scenario, const SocketAddress& address,
                                   const test::TempFolder& folder) {
    folder.write("bench.map", map);
    scenario.policy = "latency";
    return gslbd_recipe("latency: {map: bench.map}")(scenario, address, folder);
  };
  const auto wire = socket_wire();
  Servers servers;
  Contenders contenders;
  const auto enter = [&](const char* name, const Recipe& recipe, const Workload& workload) {
    const Server& server = add_server(servers, bench, name, recipe);
    contenders.push_back({&server, Generator(*wire, server.address(), workload)});
  };
  enter("gslbd, nearest", gslbd_recipe(), bench.workload);
  enter("gslbd, latency", by_latency, mapped);
  run_rounds(bench.effort, contenders, cost_turn);

  std::vector<Row> rows{{"Policy", "CPU us/answer", "Cost against nearest", "Resident MB"}};
  for (const Contender& each : contenders) {
    rows.push_back({each.server->name(), fixed(median(each.cpu_us), 2),
                    paired_ratio(each.cpu_us, contenders[0].cpu_us),
                    fixed(each.server->resident_megabytes())});
  }
  print_table(fmt::format("A latency map of {} entries", mapped.size()), rows);
}

void measure_latency_intake(const Bench& bench) {
  const std::vector<std::string> batches = sample_batches(bench);
  const auto samples = static_cast<double>(bench.clients.size() * bench.scenario.regions.size());
  Servers servers;
  const Server& server = add_server(servers, bench, "gslbd", gslbd_recipe(kIntakeKeys));
  const test::AdminClient admin("http://127.0.0.1:8053", server.folder().path("state"));

  const double cpu_before = server.cpu_seconds();
  const double control_before = server.main_thread_seconds();
  const Time began = steady_now();
  for (const std::string& batch : batches) {
    const test::HttpOutcome outcome = admin.call("POST", "/v1/latency/samples", batch);
    if (outcome.status != 200) throw std::runtime_error("a batch was refused: " + outcome.body);
  }
  const double seconds = to_seconds(steady_now() - began);
  const double cpu = server.cpu_seconds() - cpu_before;
  const double control = server.main_thread_seconds() - control_before;
  if (admin.metric(R"(gslbd_latency_samples_total{result="kept"})") != samples) {
    throw std::runtime_error("not every sample was kept");
  }
  print_table(fmt::format("{} latency samples, in batches of {}", samples, kSamplesInABatch),
              {{"Per CPU second", "Per second, from one sender", "Control loop, µs a batch"},
               {fixed(samples / cpu), fixed(samples / seconds),
                fixed(1e6 * control / static_cast<double>(batches.size()))}});
}

}  // namespace

void measure_latency(const Bench& bench) {
  measure_mapped_answers(bench);
  measure_latency_intake(bench);
}

}  // namespace gslb::bench
