#include <algorithm>
#include <filesystem>

#include "tests/support/must.h"
#include "tests/support/network_namespace.h"
#include "tools/bench/parts.h"
#include "tools/bench/report.h"
#include "tools/bench/rounds.h"

namespace gslb::bench {
namespace {

constexpr uint16_t kFirstServerPort = 5300;
constexpr double kLatencyRate = 10'000;

Contenders enter_all(const Servers& servers, Wire& wire, const Workload& workload) {
  Contenders contenders;
  for (const Server& server : servers) {
    contenders.push_back({&server, Generator(wire, server.address(), workload)});
  }
  return contenders;
}

void latency_turn(const Effort& effort, Contender& contender) {
  const Score score = contender.generator.pace(effort.round, kLatencyRate);
  contender.p50_us.push_back(percentile(score.latencies_us, 0.5));
  contender.p99_us.push_back(percentile(score.latencies_us, 0.99));
}

// The first contender is gdnsd.
void race(const Effort& effort, Contenders& contenders, std::string_view title) {
  run_rounds(effort, contenders, cost_turn);
  run_rounds(effort, contenders, latency_turn);
  std::vector<Row> rows{
      {"Server", "CPU us/answer", "Speed against gdnsd", "Answers/s", "p50 us", "p99 us"}};
  for (const Contender& each : contenders) {
    rows.push_back({each.server->name(), fixed(median(each.cpu_us), 2),
                    paired_ratio(contenders[0].cpu_us, each.cpu_us), fixed(median(each.per_second)),
                    fixed(median(each.p50_us)), fixed(median(each.p99_us))});
  }
  print_table(title, rows);
}

double median_start(const Effort& effort, Server& server) {
  std::vector<double> seconds{to_seconds(server.first_start())};
  while (std::ssize(seconds) < effort.starts) seconds.push_back(to_seconds(server.restart()));
  return median(seconds);
}

double per_answer(uint64_t sum, const Contender& contender) {
  return static_cast<double>(sum) / static_cast<double>(contender.total.correct);
}

}  // namespace

Server& add_server(Servers& servers, const Bench& bench, const std::string& name,
                   const Recipe& recipe, const std::string& host) {
  const SocketAddress address{*IpAddress::parse(host),
                              static_cast<uint16_t>(kFirstServerPort + servers.size())};
  return servers.emplace_back(name, recipe, bench.scenario, address, bench.cores);
}

void measure_sockets(const Bench& bench) {
  Servers servers;
  add_server(servers, bench, "gdnsd", gdnsd_recipe());
  add_server(servers, bench, "gslbd", gslbd_recipe());
  add_server(servers, bench, "Knot", knot_recipe());
  add_server(servers, bench, "PowerDNS", powerdns_recipe());
  std::vector<double> starts;
  for (Server& server : servers) starts.push_back(median_start(bench.effort, server));
  add_server(servers, bench, "gslbd on 0.0.0.0", gslbd_recipe(), "0.0.0.0");
  add_server(servers, bench, "UDP echo", echo_recipe());

  const auto wire = socket_wire();
  Contenders contenders = enter_all(servers, *wire, bench.workload);
  race(bench.effort, contenders, "Sockets");

  std::vector<Row> rows{
      {"Server", "Resident MB", "First answer s", "Mean scope", "Nearest region"}};
  for (size_t i = 0; i < starts.size(); ++i) {
    const Contender& each = contenders[i];
    rows.push_back({each.server->name(), fixed(each.server->resident_megabytes()),
                    fixed(starts[i], 2), "/" + fixed(per_answer(each.total.scope_bits, each), 2),
                    percent(per_answer(each.total.nearest, each))});
  }
  print_table("Footprint", rows);
}

void measure_xdp(const Bench& bench) {
  test::must(test::enter_private_network());
  const test::VethLink link;
  const std::string near = "198.51.100.1";
  Servers servers;
  add_server(servers, bench, "gdnsd", gdnsd_recipe(), near);
  add_server(servers, bench, "gslbd, sockets", gslbd_recipe(), near);
  add_server(servers, bench, "gslbd, AF_XDP", gslbd_recipe("xdp: {interface: near}"), near);
  const auto wire = xdp_wire(link);
  Contenders contenders = enter_all(servers, *wire, bench.workload);

  // An interface takes one XDP program, so the echo has a link of its own.
  test::must(test::enter_private_network());
  const test::VethLink echo_link;
  const Server& echo = add_server(servers, bench, "AF_XDP echo", echo_recipe("--xdp-echo"), near);
  const auto echo_wire = xdp_wire(echo_link);
  contenders.push_back({&echo, Generator(*echo_wire, echo.address(), bench.workload)});
  race(bench.effort, contenders, "Over a veth pair");
}

void measure_scale(const Bench& bench) {
  const auto wire = socket_wire();
  Servers servers;
  std::list<Workload> workloads;
  Contenders contenders;
  for (const auto& [services, regions] : {std::pair{bench.effort.services, 6},
                                          {bench.effort.many_services, 6},
                                          {bench.effort.many_services, 60}}) {
    const Scenario scenario{bench.scenario.database, services, make_regions(regions)};
    const Recipe recipe = [&scenario](const Scenario&, const SocketAddress& address,
                                      const test::TempFolder& folder) {
      return gslbd_recipe()(scenario, address, folder);
    };
    const Server& server =
        add_server(servers, bench, fmt::format("gslbd, {} x {}", services, regions), recipe);
    const Workload& workload = workloads.emplace_back(steered_queries(scenario, bench.clients));
    contenders.push_back({&server, Generator(*wire, server.address(), workload)});
  }
  run_rounds(bench.effort, contenders, cost_turn);

  std::vector<Row> rows{{"Services x regions", "Configuration MB", "CPU us/answer",
                         "Cost against the first", "Resident MB", "First answer s"}};
  for (const Contender& each : contenders) {
    const Server& server = *each.server;
    const auto bytes = std::filesystem::file_size(server.folder().path("gslbd.yaml"));
    rows.push_back({server.name(), fixed(static_cast<double>(bytes) / (1 << 20), 1),
                    fixed(median(each.cpu_us), 2), paired_ratio(each.cpu_us, contenders[0].cpu_us),
                    fixed(server.resident_megabytes()),
                    fixed(to_seconds(server.first_start()), 2)});
  }
  print_table("Scale", rows);
}

}  // namespace gslb::bench
