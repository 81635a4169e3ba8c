#include <algorithm>

#include "base/file.h"
#include "tests/support/dns_client.h"
#include "tests/support/must.h"
#include "tests/support/network_namespace.h"
#include "tools/bench/generator.h"
#include "tools/bench/parts.h"
#include "tools/bench/report.h"

namespace gslb::bench {
namespace {

constexpr double kResolverRate = 1000;
constexpr std::string_view kRateLimit = "rate_limit: {per_second: 2000}";
const SocketWireOptions kOneNetwork{"127.1.0.1", 1, true};
const SocketWireOptions kManyNetworks{"127.1.0.1", 60'000, true};
const SocketWireOptions kFarHost{"198.51.100.2", 1, true};

// The wires by which a flood, and one resolver beside it, reach a server. The resolver's packets
// are made as the flood's are: the kernel charges a lone one less, which would let it into a queue
// that is full for the others.
struct Approach {
  std::unique_ptr<Wire> flood;
  std::unique_ptr<Wire> resolver;
};

Approach over_loopback(const SocketWireOptions& sources) {
  return {socket_wire(sources), socket_wire({.segmented = true})};
}

struct Flood {
  const Workload* queries;
  double per_second;
};

struct FloodOutcome {
  double offered;         // A second.
  double answered;        // A second, with whatever rcode.
  double resolver_share;  // Of its queries, correctly answered at the first try.
  double cpu_us;          // The server's, for each answer.
};

// Runs a flood beside one resolver. Counting starts once queues have filled.
FloodOutcome run_flood(const Effort& effort, const Server& server, const Approach& approach,
                       const Flood& flood, const Workload& resolver_queries) {
  Generator flooder(*approach.flood, server.address(), *flood.queries);
  Generator resolver(*approach.resolver, server.address(), resolver_queries);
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
  const double cpu_before = server.cpu_seconds();
  const Score score = run_for(effort.flood, kResolverRate);
  const double cpu = server.cpu_seconds() - cpu_before;
  // The resolver's last queries are still queued, and the flood goes on around them.
  run_for(effort.flood / 8, 0);

  const Score resolved = resolver.take_score();
  const double seconds = to_seconds(effort.flood);
  const auto answers = static_cast<double>(score.replies + resolved.correct);
  return {static_cast<double>(score.sent) / seconds, answers / seconds,
          static_cast<double>(resolved.correct) / static_cast<double>(resolved.sent),
          cpu * 1e6 / answers};
}

double peak_rate(const Bench& bench, const Server& server, Wire& wire) {
  Generator generator(wire, server.address(), bench.workload);
  const Duration length = bench.effort.round;
  return static_cast<double>(generator.saturate(length, 2 * kInFlight).correct) /
         to_seconds(length);
}

std::string cookie_from(const Server& server) {
  const test::Question greeting{.name = service_name(0), .cookie = "resolver"};
  return test::ask(server.address().to_string(), greeting).cookie;
}

// A resolver's queries once it has the server's cookie.
Workload with_cookie(const Bench& bench, const std::string& cookie) {
  const auto clients = bench.clients.begin();
  return steered_queries(bench.scenario, {clients, clients + 1000}, cookie);
}

// Each is measured against the peak just before it, since the machine's speed drifts.
class OverloadTable {
 public:
  explicit OverloadTable(const Bench& bench) : bench_(bench) {}

  // `approach` gives fresh wires, on which no reply to an earlier flood is waiting.
  void add(const Server& server, const std::function<Approach()>& approach,
           const std::string& cookie, bool with_every_flood) {
    const Workload proven = with_cookie(bench_, cookie);
    const auto add_flood = [&](const std::string& name, const Workload& queries) {
      for (const int times : {2, 4}) add_row({server, approach, proven}, name, queries, times);
    };
    add_flood("real names", bench_.workload);
    if (!with_every_flood) return;
    // Only its hash is wrong, which is the dearest kind to find out.
    std::string forged = cookie;
    forged.back() ^= 1;
    add_flood("forged cookies", steered_queries(bench_.scenario, bench_.clients, forged));
    add_flood("junk names", junk_queries(bench_.workload));
  }

  void print() const { print_table("Overload, beside a resolver that has a cookie", rows_); }

 private:
  struct Target {
    const Server& server;
    const std::function<Approach()>& approach;
    const Workload& resolver;
  };

  void add_row(const Target& target, const std::string& name, const Workload& queries, int times) {
    Effort brief = bench_.effort;
    brief.flood /= 2;
    std::vector<double> peaks;
    std::vector<double> offered;
    std::vector<double> answered;
    std::vector<double> resolved;
    std::vector<double> cpu_us;
    for (int round = 0; round < std::max(brief.rounds / 3, 1); ++round) {
      const double peak = peak_rate(bench_, target.server, *target.approach().flood);
      const FloodOutcome outcome = run_flood(brief, target.server, target.approach(),
                                             {&queries, times * peak}, target.resolver);
      peaks.push_back(peak);
      offered.push_back(outcome.offered / peak);
      answered.push_back(outcome.answered / peak);
      resolved.push_back(outcome.resolver_share);
      cpu_us.push_back(outcome.cpu_us);
    }
    rows_.push_back({target.server.name(), fmt::format("{}, {}x", name, times),
                     fixed(median(peaks)), percent(median(offered)), percent(median(answered)),
                     fixed(median(cpu_us), 2), percent(median(resolved)),
                     percent(percentile(resolved, 0))});
  }

  const Bench& bench_;
  std::vector<Row> rows_{{"Server", "Flood", "Peak answers/s", "Offered, of peak",
                          "Answered, of peak", "CPU us/answer", "Resolver answered",
                          "In its worst round"}};
};

Recipe without_bpf(const Recipe& recipe) {
  return [recipe](const Scenario& scenario, const SocketAddress& address,
                  const test::TempFolder& folder) {
    test::Command command = recipe(scenario, address, folder);
    command.insert(command.begin(), {"setpriv", "--bounding-set=-all,+net_admin,+dac_override"});
    return command;
  };
}

void measure_overload(const Bench& bench) {
  OverloadTable table(bench);
  Servers servers;
  const auto add_on_loopback = [&](const std::string& name, const Recipe& recipe, bool in_full) {
    const Server& server = add_server(servers, bench, name, recipe);
    table.add(
        server, [] { return over_loopback(kManyNetworks); }, cookie_from(server), in_full);
  };
  add_on_loopback("sockets, no shedding", gslbd_recipe("shed_load: false"), false);
  add_on_loopback("sockets, no filter", without_bpf(gslbd_recipe()), false);
  add_on_loopback("sockets", gslbd_recipe(), true);

  // An AF_XDP generator pays as much for a query as the server, and could not overwhelm it.
  test::must(test::enter_private_network());
  const test::VethLink link;
  const Server& server =
      add_server(servers, bench, "AF_XDP", gslbd_recipe("xdp: {interface: near}"), "198.51.100.1");
  const auto over_link = [&link] {
    Approach approach;
    link.on_far_side([&] { approach = {socket_wire(kFarHost), socket_wire(kFarHost)}; });
    return approach;
  };
  std::string cookie;
  link.on_far_side([&] { cookie = cookie_from(server); });
  table.add(server, over_link, cookie, true);
  table.print();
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
  measure_overload(bench);

  Servers servers;
  add_server(servers, bench, "gslbd, no defence", gslbd_recipe("shed_load: false"));
  const Server& usual = add_server(servers, bench, "gslbd, shedding", gslbd_recipe());
  add_server(servers, bench, "gslbd, shedding and rate_limit",
             gslbd_recipe(std::string(kRateLimit)));
  add_server(servers, bench, "gdnsd", gdnsd_recipe());
  add_server(servers, bench, "Knot", knot_recipe());

  const double rate = 2 * peak_rate(bench, usual, *socket_wire(kManyNetworks));
  const Workload junk = junk_queries(bench.workload);
  std::vector<Row> rows{{"Server", "Junk from one /24", "Junk from many", "Real names from one /24",
                         "Real names from many; resolver has a cookie", "Least offered/s"}};
  for (const Server& server : servers) {
    const Workload proven = with_cookie(bench, cookie_from(server));
    Row& row = rows.emplace_back(Row{server.name()});
    double least_offered = rate;
    const auto add_cell = [&](const Workload& queries, const SocketWireOptions& sources,
                              const Workload& resolver) {
      const FloodOutcome outcome =
          run_flood(bench.effort, server, over_loopback(sources), {&queries, rate}, resolver);
      row.push_back(percent(outcome.resolver_share));
      least_offered = std::min(least_offered, outcome.offered);
    };
    add_cell(junk, kOneNetwork, bench.workload);
    add_cell(junk, kManyNetworks, bench.workload);
    add_cell(bench.workload, kOneNetwork, bench.workload);
    add_cell(bench.workload, kManyNetworks, proven);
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
