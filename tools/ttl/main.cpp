#include <CLI/CLI.hpp>
#include <cstdio>
#include <map>

#include "base/command_line.h"
#include "base/program.h"
#include "tools/ttl/commands.h"

// Flags are only declared here. The commands read them, so that each error can name its flag.
namespace {

using gslb::Flags;

struct Option {
  const char* name;
  const char* value;
  const char* help;
};

void add_options(CLI::App& command, const char* group, std::initializer_list<Option> options) {
  for (const auto& [name, value, help] : options) {
    command.add_option(name)->type_name(value)->description(help)->group(group);
  }
}

void add_service_options(CLI::App& command, bool takes_ttl) {
  const char* group = "The service (flags override the configuration)";
  add_options(command, group,
              {{"-c,--config", "FILE", "gslbd's configuration"},
               {"--service", "NAME", "Which of its services, if it has several"}});
  if (takes_ttl) add_options(command, group, {{"--ttl", "TIME", "TTL of its answers (30s)"}});
  add_options(command, group,
              {{"--min-ttl", "TIME", "TTL while a move is near (the TTL)"},
               {"--interval", "TIME", "Between probes (2s)"},
               {"--recheck", "TIME", "Between probes while a failure is confirmed (1s)"},
               {"--timeout", "TIME", "Of a probe (1s)"},
               {"--fall", "N", "Failed probes that take an endpoint out (3)"}});
  add_options(command, "The failure",
              {{"--failure", "KIND", "refused, blackhole, errors or drain (blackhole)"},
               {"--notice", "TIME", "How far ahead a drain is ordered (0)"},
               {"--round-trip", "TIME", "Of a probe that is refused (0)"},
               {"--publication-delay", "TIME", "Until every nameserver acts on a verdict (0)"}});
  add_options(command, "Clients",
              {{"--resolver-floor", "TIME", "Resolvers raise TTLs to this (0)"}});
}

void add_model_options(CLI::App& command, bool takes_ttl) {
  add_service_options(command, takes_ttl);
  add_options(command, "Clients",
              {{"--clients", "MIX", "ideal, browsers, jvm, long-tail, or a file (ideal)"},
               {"--client-cache", "TIME", "Clients keep answers this long, whatever the TTL (0)"},
               {"--connection-lifetime", "TIME", "Clients reuse connections this long (0)"},
               {"--caches", "N", "Cache entries: resolvers x subnets x types (10000)"},
               {"--lookups", "N", "Lookups a second at all of them (never idle)"},
               {"--rate", "N", "Requests a second to the region, to count those lost"}});
  command.add_flag("--serve-stale", "Resolvers give expired answers while they refresh")
      ->group("Clients");
  add_options(command, "Output",
              {{"--at", "TIME", "Also give the share that has not moved by then"}});
}

void add_single_model_options(CLI::App& command, bool takes_ttl) {
  add_model_options(command, takes_ttl);
  add_options(command, "Output",
              {{"--anycast", "TIME", "Compare with anycast that converges in this time"}});
}

void add_objective_options(CLI::App& command, bool takes_ttl) {
  add_options(command, "The objective",
              {{"--deadline", "TIME", "By when traffic must have left"},
               {"--share", "SHARE", "How much of it; 1 for the worst case (0.99)"}});
  command.get_option("--deadline")->required();
  add_single_model_options(command, takes_ttl);
}

void add_sweep_options(CLI::App& command) {
  add_options(command, "Options", {{"--ttls", "LIST", "The TTLs to compare (5,30,60,300)"}});
  add_model_options(command, false);
}

void add_simulate_options(CLI::App& command) {
  add_options(command, "Options",
              {{"SCENARIO", "FILE", "See docs/failover.md and examples/scenarios"},
               {"-c,--config", "FILE", "In place of the scenario's configuration"},
               {"--seed", "N", "In place of the scenario's seed"}});
  command.get_option("SCENARIO")->required();
}

void add_measure_options(CLI::App& command) {
  add_options(command, "The drill",
              {{"NAME", "", "The name to poll"},
               {"--resolver", "ADDRESS:PORT", "A resolver to poll; may be repeated"},
               {"--nameserver", "ADDRESS:PORT", "Poll gslbd too, to see when it detects"},
               {"--client", "CIDR", "Take subnets from here; may be repeated (public IPv4)"},
               {"--subnets", "N", "How many /24s or /48s to ask for (100)"},
               {"--type", "TYPE", "A or AAAA (A)"},
               {"--from", "ADDRESS", "The address or alias that fails (the one most leave)"},
               {"--start", "COMMAND", "Run this to fail the region, and time from its end"},
               {"--qps", "N", "Queries a second in all, at most (200)"},
               {"--for", "TIME", "Stop after this long at the latest (5m)"}});
  for (const char* name : {"NAME", "--resolver"}) command.get_option(name)->required();
  for (const char* name : {"--resolver", "--client"}) command.get_option(name)->take_all();
  add_service_options(command, true);
}

void add_output_options(CLI::App& command) {
  add_options(command, "Output",
              {{"--html", "FILE", "Write a page with charts; - for stdout"},
               {"--svg", "FILE", "Write the first chart; - for stdout"},
               {"--csv", "FILE", "Write the curves; - for stdout"}});
  command.add_flag("--json", "Print JSON in place of the summary")->group("Output");
}

Flags flags_of(const CLI::App& command) {
  Flags flags;
  for (const CLI::Option* option : command.get_options()) {
    if (option->count() > 0) flags.set(option->get_name(), option->results());
  }
  return flags;
}

}  // namespace

int main(int argc, char** argv) {
  using namespace gslb::ttl;

  CLI::App app("Predicts, simulates and measures how long failover through DNS takes.", "gslb-ttl");
  app.footer("Times carry a unit, as in 250ms, 5s or 2m. A bare number is seconds.");
  app.require_subcommand(0, 1);  // Requiring one would hide which word was mistyped.
  std::map<const CLI::App*, int (*)(Flags&)> runs;
  const auto add = [&](const char* name, int (*run)(Flags&), const char* help) -> CLI::App& {
    CLI::App* command = app.add_subcommand(name, help);
    runs[command] = run;
    return *command;
  };
  add_single_model_options(add("model", run_model, "How long traffic takes to leave a region"),
                           true);
  add_objective_options(add("solve", run_solve, "The largest TTL that meets an objective"), false);
  add_objective_options(add("check", run_check, "Exit with 1 if an objective is missed"), true);
  add_sweep_options(add("sweep", run_sweep, "Failover time against query load, by TTL"));
  add_simulate_options(add("simulate", run_simulate, "Run gslbd's engine through a scenario"));
  add_measure_options(add("measure", run_measure, "Watch a real drill through resolvers"));
  for (CLI::App* command : app.get_subcommands({})) add_output_options(*command);

  if (const auto status = gslb::parse_command_line(app, argc, argv)) return *status;
  if (app.get_subcommands().empty()) {
    std::fputs(app.help().c_str(), stderr);
    return gslb::kExitUsage;
  }
  const CLI::App* command = app.get_subcommands().front();
  Flags flags = flags_of(*command);
  return runs.at(command)(flags);
}
