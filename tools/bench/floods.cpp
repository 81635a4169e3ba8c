#include <algorithm>

#include "base/file.h"
#include "tests/support/dns_client.h"
#include "tools/bench/generator.h"
#include "tools/bench/parts.h"
#include "tools/bench/report.h"

namespace gslb::bench {
namespace {

constexpr double kResolverRate = 1000;
constexpr std::string_view kRateLimit = "rate_limit: {per_second: 2000}";
const SocketWireOptions kOneNetwork{"127.1.0.1", 1, true};
const SocketWireOptions kManyNetworks{"127.1.0.1", 60'000, true};

struct Flood {
  const Workload* queries;
  SocketWireOptions sources;
  double per_second;
};

struct FloodOutcome {
  double offered;         // A second.
  double answered;        // A second, correctly.
  double resolver_share;  // Of its queries, correctly answered at the first try.
};

// Runs a flood beside one resolver. Counting starts once queues have filled.
FloodOutcome run_flood(const Effort& effort, const Server& server, const Flood& flood,
                       const Workload& resolver_queries) {
  const auto flood_wire = socket_wire(flood.sources);
  // Its packets are made as the flood's are. The kernel charges a lone one less, which would let it
  // into a queue that is full for the others.
  const auto resolver_wire = socket_wire({.segmented = true});
  Generator flooder(*flood_wire, server.address(), *flood.queries);
  Generator resolver(*resolver_wire, server.address(), resolver_queries);
  const auto run_for = [&](Duration length, double resolver_rate) {
    const Time began = steady_now();
    for (Duration elapsed{}; elapsed < length; elapsed = steady_now() - began) {
      flooder.send_due(elapsed, flood.per_second, Wire::kBurst);
      if (resolver_rate > 0) resolver.send_due(elapsed, resolver_rate, 2);
      flooder.collect();
      resolver.collect();
    }
    return flooder.take_score();
  };
  run_for(effort.flood / 8, 0);
  const Score score = run_for(effort.flood, kResolverRate);
  // The resolver's last queries are still queued, and the flood goes on around them.
  run_for(effort.flood / 8, 0);

  const Score resolved = resolver.take_score();
  const double seconds = to_seconds(effort.flood);
  return {static_cast<double>(score.sent) / seconds,
          static_cast<double>(score.correct + resolved.correct) / seconds,
          static_cast<double>(resolved.correct) / static_cast<double>(resolved.sent)};
}

double peak_rate(const Bench& bench, const Server& server) {
  const auto wire = socket_wire(kManyNetworks);
  Generator generator(*wire, server.address(), bench.workload);
  const Duration length = bench.effort.round;
  return static_cast<double>(generator.saturate(length, 2 * kInFlight).correct) /
         to_seconds(length);
}

// A resolver's queries once it has the server's cookie.
Workload with_cookie(const Bench& bench, const Server& server) {
  const test::Question greeting{.name = service_name(0), .cookie = "resolver"};
  const std::string cookie = test::ask(server.address().to_string(), greeting).cookie;
  const auto clients = bench.clients.begin();
  return steered_queries(bench.scenario, {clients, clients + 1000}, cookie);
}

// Returns the server's peak rate.
double measure_overload(const Bench& bench, const Server& server) {
  Effort brief = bench.effort;
  brief.flood /= 4;
  const Workload proven = with_cookie(bench, server);
  std::vector<double> peaks;
  std::vector<Row> rows{{"Queries", "Offered, of peak", "Answered, of peak"}};
  for (const Workload* resolver : {&bench.workload, &proven}) {
    std::vector<double> offered;
    std::vector<double> answered;
    for (int round = 0; round < std::max(bench.effort.rounds / 2, 1); ++round) {
      const double peak = peaks.emplace_back(peak_rate(bench, server));
      const FloodOutcome outcome =
          run_flood(brief, server, {&bench.workload, kManyNetworks, 2 * peak}, *resolver);
      offered.push_back(outcome.offered / peak);
      answered.push_back(outcome.answered / peak);
    }
    rows.push_back({resolver == &proven ? "a few with valid cookies" : "all alike",
                    percent(median(offered)), percent(median(answered))});
  }
  print_table(fmt::format("Overload: gslbd, with a peak of {:.0f} answers/s", median(peaks)), rows);
  return median(peaks);
}

// In milliseconds, from connecting to the answer.
std::vector<double> time_new_connections(const Effort& effort, const Server& server) {
  const std::string address = server.address().to_string();
  std::vector<test::DnsClient> idle;
  idle.reserve(effort.idle_connections);
  for (int i = 0; i < effort.idle_connections; ++i) {
    // Asking once paces the connections to the server's accepting, so that its backlog is empty.
    idle.emplace_back(address, test::Over::kTcp).ask({.name = service_name(0)});
  }
  std::vector<double> times;
  for (int round = 0; round < effort.rounds; ++round) {
    const Time began = steady_now();
    test::ask(address, {.name = service_name(0)}, test::Over::kTcp);
    times.push_back(to_seconds(steady_now() - began) * 1000);
  }
  return times;
}

}  // namespace

void measure_floods(const Bench& bench) {
  Servers servers;
  add_server(servers, bench, "gslbd, no defence", gslbd_recipe("shed_load: false"));
  const Server& usual = add_server(servers, bench, "gslbd, shedding", gslbd_recipe());
  add_server(servers, bench, "gslbd, shedding and rate_limit",
             gslbd_recipe(std::string(kRateLimit)));
  add_server(servers, bench, "gdnsd", gdnsd_recipe());
  add_server(servers, bench, "Knot", knot_recipe());

  const double rate = 2 * measure_overload(bench, usual);
  const Workload junk = junk_queries(bench.workload);
  std::vector<Row> rows{{"Server", "Junk from one /24", "Junk from many", "Real names from one /24",
                         "Real names from many; resolver has a cookie", "Least offered/s"}};
  for (const Server& server : servers) {
    const Workload proven = with_cookie(bench, server);
    Row& row = rows.emplace_back(Row{server.name()});
    double least_offered = rate;
    const auto add_cell = [&](const Flood& flood, const Workload& resolver) {
      const FloodOutcome outcome = run_flood(bench.effort, server, flood, resolver);
      row.push_back(percent(outcome.resolver_share));
      least_offered = std::min(least_offered, outcome.offered);
    };
    add_cell({&junk, kOneNetwork, rate}, bench.workload);
    add_cell({&junk, kManyNetworks, rate}, bench.workload);
    add_cell({&bench.workload, kOneNetwork, rate}, bench.workload);
    add_cell({&bench.workload, kManyNetworks, rate}, proven);
    row.push_back(fixed(least_offered));
  }
  print_table(fmt::format("A resolver's queries answered in a flood of {:.0f}/s", rate), rows);
}

void measure_tcp(const Bench& bench) {
  raise_descriptor_limit();
  Servers servers;
  add_server(servers, bench, "gslbd", gslbd_recipe());
  add_server(servers, bench, "gdnsd", gdnsd_recipe());
  add_server(servers, bench, "Knot", knot_recipe());
  std::vector<Row> rows{{"Server", "Median ms", "Worst ms"}};
  for (const Server& server : servers) {
    const std::vector<double> times = time_new_connections(bench.effort, server);
    rows.push_back({server.name(), fixed(median(times), 2), fixed(percentile(times, 1), 2)});
  }
  print_table(fmt::format("A new TCP client, among {} idle ones", bench.effort.idle_connections),
              rows);
}

}  // namespace gslb::bench
