// What a stream of writes through the API costs a fleet.

#include <atomic>
#include <future>
#include <thread>

#include "probes/client/http_client.h"
#include "tests/support/dns_client.h"
#include "tests/support/must.h"
#include "tools/bench/large_site.h"
#include "tools/bench/report.h"
#include "tools/bench/rounds.h"

namespace gslb::bench {
namespace {

constexpr int kWritesInFlight = 64;
constexpr double kChangesPerSecond = 100;
constexpr double kPacedQueriesPerSecond = 10'000;

std::string service_keys(int service, int regions, int ttl) {
  std::string endpoints;
  for (int region = 0; region < regions; ++region) {
    endpoints +=
        fmt::format(R"({}{{"region": "r{}", "addresses": "{}", "probe_address": "127.{}.0.1"}})",
                    region > 0 ? ", " : "", region, endpoint_address(service, region), 1 + region);
  }
  return fmt::format(R"({{"ttl": {}, "endpoints": [{}],
      "probe": {{"host": "probe.example", "port": 8080, "interval": "10s", "timeout": "5s"}}}})",
                     ttl, endpoints);
}

// Writes services through one node, a request each, round and round. Each lap has a new TTL.
class ServiceWriter {
 public:
  ServiceWriter(const LargeSite& site, const Scenario& scenario)
      : blank_(site.request("PUT", "/v1/services/")), scenario_(scenario) {
    blank_.reuse_connection = true;
  }

  // At that rate, if the node keeps up, for as long as `wants_more`. Returns how many it wrote.
  int write(double per_second, const std::function<bool(int written)>& wants_more) {
    Loop loop;
    probes::HttpClient client(loop);
    std::string failure;
    const auto check = [&](const probes::HttpResponse& response) {
      if (response.status / 100 != 2) failure = "a write failed: " + response.cause + response.body;
    };
    const Time began = steady_now();
    int written = 0;
    Timer pace(loop, [&] {
      const auto goes_on = [&] { return failure.empty() && wants_more(written); };
      while (goes_on() && client.active() < kWritesInFlight &&
             written <= to_seconds(steady_now() - began) * per_second) {
        client.start(request_for(next_++), check);
        ++written;
      }
      if (!goes_on() && client.active() == 0) loop.stop();
    });
    pace.repeat(2ms);
    loop.run();
    if (!failure.empty()) throw std::runtime_error(failure);
    return written;
  }

  [[nodiscard]] bool last_is_served_by(const LargeSite& site) const {
    const test::DnsReply reply = test::ask(site.server().address().to_string(),
                                           {.name = service_name(service_of(next_ - 1))});
    return !reply.answer.empty() && std::cmp_equal(reply.answer[0].ttl, ttl_of(next_ - 1));
  }

 private:
  // Service 0 is the file's.
  [[nodiscard]] int service_of(int write) const { return 1 + write % (scenario_.services - 1); }
  [[nodiscard]] int ttl_of(int write) const { return 30 + write / (scenario_.services - 1); }

  [[nodiscard]] probes::HttpRequest request_for(int write) const {
    probes::HttpRequest request = blank_;
    request.url += service_name(service_of(write));
    request.headers.push_back({"Idempotency-Key", std::to_string(write)});
    request.body =
        service_keys(service_of(write), static_cast<int>(scenario_.regions.size()), ttl_of(write));
    return request;
  }

  probes::HttpRequest blank_;
  const Scenario& scenario_;
  int next_ = 0;
};

// Of one node, by round.
struct QueryCosts {
  void measure(const Server& server, Generator& generator, Duration length) {
    const double before = server.worker_seconds();
    const Score busy = generator.saturate(length, kInFlight);
    worker_us.push_back((server.worker_seconds() - before) * 1e6 /
                        static_cast<double>(busy.correct));

    const double others_before = server.cpu_seconds() - server.worker_seconds();
    const Score paced = generator.pace(length, kPacedQueriesPerSecond);
    other_share.push_back((server.cpu_seconds() - server.worker_seconds() - others_before) /
                          to_seconds(length));
    sent += busy.sent + paced.sent;
    lost += busy.sent - busy.correct + paced.sent - paced.correct;
  }

  [[nodiscard]] Row row(const std::string& changes, const QueryCosts& at_rest) const {
    return {changes,
            std::to_string(sent),
            std::to_string(lost),
            fixed(median(worker_us), 2),
            paired_ratio(worker_us, at_rest.worker_us),
            percent(median(other_share))};
  }

  std::vector<double> worker_us;
  std::vector<double> other_share;
  uint64_t sent = 0;
  uint64_t lost = 0;
};

}  // namespace

void measure_changes(const Bench& bench) {
  Scenario scenario = bench.scenario;
  scenario.services = bench.effort.many_services + 1;
  const auto target = open_probe_target();
  const LoneEtcd etcd;
  std::list<LargeSite> nodes;
  for (int node = 1; node <= 3; ++node) {
    nodes.emplace_back(bench, Layout{1, static_cast<int>(scenario.regions.size())},
                       fmt::format("127.0.0.{}", node),
                       LoneEtcd::fleet_key(fmt::format("ns{}", node)));
  }
  ServiceWriter writer(nodes.front(), scenario);
  const auto time_until_everywhere = [&](Time since) {
    const auto serves_it = [&](const LargeSite& node) { return writer.last_is_served_by(node); };
    test::must(test::wait_until([&] { return std::ranges::all_of(nodes, serves_it); }),
               "a write did not reach every node");
    return to_seconds(steady_now() - since);
  };

  const Time began = steady_now();
  const int created =
      writer.write(1e9, [&](int written) { return written < scenario.services - 1; });
  const double creation = time_until_everywhere(began);
  double creation_cpu = 0;
  for (const LargeSite& node : nodes) creation_cpu += node.server().cpu_seconds();

  const Server& server = nodes.front().server();
  const Workload workload = steered_queries(scenario, bench.clients);
  const std::unique_ptr<Wire> wire = socket_wire();
  Generator generator(*wire, server.address(), workload);
  const Duration length = 4 * bench.effort.round;
  QueryCosts at_rest;
  QueryCosts changing;
  std::vector<double> rates;
  std::vector<double> delays;
  for (int round = 0; round < bench.effort.rounds; ++round) {
    at_rest.measure(server, generator, length);
    std::atomic<bool> is_over = false;
    const Time start = steady_now();
    std::future<int> written = std::async(std::launch::async, [&] {
      return writer.write(kChangesPerSecond, [&](int /*written*/) { return !is_over; });
    });
    changing.measure(server, generator, length);
    is_over = true;
    const Time end = steady_now();
    rates.push_back(written.get() / to_seconds(end - start));
    delays.push_back(time_until_everywhere(end));
    std::this_thread::sleep_for(bench.effort.round);
  }

  print_table("Three nodes, written to through the API",
              {{"Services", "Created and everywhere in s", "CPU s of all three",
                "A stream's last change everywhere in s", "At worst"},
               {std::to_string(created), fixed(creation, 1), fixed(creation_cpu, 1),
                fixed(median(delays), 2), fixed(percentile(delays, 1), 2)}});
  print_table("Queries at the node that takes the writes",
              {{"Changes/s", "Queries", "Lost or wrong", "Worker CPU us/answer", "Against rest",
                "Other threads, of a core"},
               at_rest.row("0", at_rest),
               changing.row(fixed(median(rates)), at_rest)});
}

}  // namespace gslb::bench
