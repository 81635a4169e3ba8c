#include "base/command_line.h"
#include "tools/ttl/commands.h"

// Flags are only declared here. The commands read them, so that each error can name its flag.
namespace gslb::ttl {
namespace {

using Options = std::vector<OptionSpec>;
using enum OptionSpec::Count;

Options under(const char* heading, Options options) {
  for (OptionSpec& option : options) option.heading = heading;
  return options;
}

Options all_of(std::initializer_list<Options> lists) {
  Options all;
  for (const Options& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

constexpr const char* kServiceHeading = "The service (flags override the configuration)";

Options ttl_option() {
  return under(kServiceHeading, {{"--ttl", "TIME", "TTL of its answers (30s)"}});
}

Options service_options() {
  return all_of(
      {under(kServiceHeading,
             {{"-c,--config", "FILE", "gslbd's configuration"},
              {"--service", "NAME", "Which of its services, if it has several"},
              {"--min-ttl", "TIME", "TTL while a move is near (the TTL)"},
              {"--interval", "TIME", "Between probes (2s)"},
              {"--recheck", "TIME", "Between probes while a failure is confirmed (1s)"},
              {"--timeout", "TIME", "Of a probe (1s)"},
              {"--fall", "N", "Failed probes that take an endpoint out (3)"}}),
       under("The failure",
             {{"--failure", "KIND", "refused, blackhole, errors or drain (blackhole)"},
              {"--notice", "TIME", "How far ahead a drain is ordered (0)"},
              {"--round-trip", "TIME", "Of a probe that is refused (0)"},
              {"--publication-delay", "TIME", "Until every nameserver acts (0; 1s in a fleet)"}}),
       under("Clients", {{"--resolver-floor", "TIME", "Resolvers raise TTLs to this (0)"}})});
}

Options model_options() {
  return all_of(
      {service_options(),
       under("Clients",
             {{"--clients", "MIX", "ideal, browsers, jvm, long-tail, or a file (ideal)"},
              {"--client-cache", "TIME", "Clients keep answers this long, whatever the TTL (0)"},
              {"--connection-lifetime", "TIME", "Clients reuse connections this long (0)"},
              {"--caches", "N", "Cache entries: resolvers x subnets x types (10000)"},
              {"--lookups", "N", "Lookups a second at all of them (never idle)"},
              {"--rate", "N", "Requests a second to the region, to count those lost"},
              {"--serve-stale", "", "Resolvers give expired answers while they refresh"}}),
       under("Output", {{"--at", "TIME", "Also give the share that has not moved by then"}})});
}

Options single_model_options() {
  return all_of(
      {model_options(), under("Output", {{"--anycast", "TIME",
                                          "Compare with anycast that converges in this time"}})});
}

Options objective_options() {
  return all_of({under("The objective",
                       {{"--deadline", "TIME", "By when traffic must have left", kRequired},
                        {"--share", "SHARE", "How much of it; 1 for the worst case (0.99)"}}),
                 single_model_options()});
}

Options sweep_options() { return {{"--ttls", "LIST", "The TTLs to compare (5,30,60,300)"}}; }

Options scenario_options() {
  return {{"SCENARIO", "FILE", "See docs/failover.md and examples/scenarios", kRequired},
          {"-c,--config", "FILE", "In place of the scenario's configuration"},
          {"--seed", "N", "In place of the scenario's seed"}};
}

Options drill_options() {
  return under(
      "The drill",
      {{"NAME", "NAME", "The name to poll: a service, or an alias of one", kRequired},
       {"--resolver", "ADDRESS:PORT", "A resolver to poll; may be repeated", kAtLeastOne},
       {"--nameserver", "ADDRESS:PORT", "Poll gslbd too, to see when it detects"},
       {"--client", "CIDR", "Take subnets from here; may be repeated (public IPv4)", kRepeatable},
       {"--subnets", "N", "How many /24s or /48s to ask for (100)"},
       {"--type", "TYPE", "A or AAAA (A)"},
       {"--from", "ADDRESS", "The address or alias that fails (the one most leave)"},
       {"--start", "COMMAND", "Run this to fail the region, and time from its end"},
       {"--qps", "N", "Queries a second in all, at most (200)"},
       {"--for", "TIME", "Stop after this long at the latest (5m)"}});
}

Options output_options() {
  return under("Output", {{"--html", "FILE", "Write a page with charts; - for stdout"},
                          {"--svg", "FILE", "Write the first chart; - for stdout"},
                          {"--csv", "FILE", "Write the curves; - for stdout"},
                          {"--json", "", "Print JSON in place of the summary"}});
}

int run_command_line(int argc, char** argv) {
  std::vector<CommandSpec> commands;
  std::vector<int (*)(Flags&)> runs;
  const auto add = [&](const char* name, int (*run)(Flags&), const char* help,
                       std::initializer_list<Options> options) {
    commands.push_back({name, help, all_of({all_of(options), output_options()})});
    runs.push_back(run);
  };
  add("model", run_model, "How long traffic takes to leave a region",
      {ttl_option(), single_model_options()});
  add("solve", run_solve, "The largest TTL that meets an objective", {objective_options()});
  add("check", run_check, "Exit with 1 if an objective is missed",
      {objective_options(), ttl_option()});
  add("sweep", run_sweep, "Failover time against query load, by TTL",
      {sweep_options(), model_options()});
  add("simulate", run_simulate, "Run gslbd's engine through a scenario", {scenario_options()});
  add("measure", run_measure, "Watch a real drill through resolvers",
      {drill_options(), ttl_option(), service_options()});

  const CommandSpec program{
      .name = "gslb-ttl",
      .help = "Predicts, simulates and measures how long failover through DNS takes.",
      .footer = "Times carry a unit, as in 250ms, 5s or 2m. A bare number is seconds."};
  auto parsed = parse_subcommand(program, commands, argc, argv);
  if (const int* status = std::get_if<int>(&parsed)) return *status;
  auto& [index, flags] = std::get<ChosenCommand>(parsed);
  return runs[index](flags);
}

}  // namespace
}  // namespace gslb::ttl

int main(int argc, char** argv) { return gslb::ttl::run_command_line(argc, argv); }
