#include <csignal>

#include "tools/ctl/command.h"
#include "tools/ctl/session.h"

namespace gslb::ctl {
namespace {

std::vector<Command> all_commands() {
  return {
      status_command(),           //
      explain_command(),          //
      drain_command(),            //
      undrain_command(),          //
      force_up_command(),         //
      unforce_command(),          //
      failback_command(),         //
      history_command(),          //
      what_if_command(),          //
      diff_command(),             //
      reload_command(),           //
      apply_command(),            //
      get_command(),              //
      delete_command(),           //
      weight_command(),           //
      revisions_command(),        //
      rollback_command(),         //
      latency_report_command(),   //
      latency_ship_command(),     //
      size_command(),             //
      delegation_command(),       //
      dnssec_keygen_command(),    //
      dnssec_ds_command(),        //
      dnssec_list_command(),      //
      dnssec_activate_command(),  //
      geo_fetch_command(),        //
      latency_build_command(),    //
      import_gdnsd_command(),     //
      import_route53_command(),   //
  };
}

CommandSpec program_spec() {
  return {"gslbctl",
          "Shows what gslbd believes and why, and moves traffic safely.",
          {{"-c,--config", "FILE",
            fmt::format("gslbd's configuration, which names its address and token ({})",
                        kDefaultConfigPath)},
           {"--server", "URL", "The admin listener of another nameserver"},
           {"--token-file", "FILE", "A copy of its admin.token, or one of its admin.tokens"},
           {"--ca-file", "FILE", "Who signed its certificate (the system's authorities)"},
           {"--retry-for", "TIME", "How long to retry a busy or lost server (10s; reads 2s)"},
           {"--json", "", "Print JSON"}}};
}

}  // namespace

int run_command_line(int argc, const char* const* argv) {
  const std::vector<Command> commands = all_commands();
  std::vector<CommandSpec> specs;
  specs.reserve(commands.size());
  for (const Command& command : commands) specs.push_back(command.spec);
  auto parsed = parse_subcommand(program_spec(), specs, argc, argv);
  if (const int* status = std::get_if<int>(&parsed)) return *status;

  // A server that hangs up must be retried, and not end the program.
  std::signal(SIGPIPE, SIG_IGN);
  auto& chosen = std::get<ChosenCommand>(parsed);
  Session session(std::move(chosen.flags));
  if (session.flags.error()) return session.bad_usage();
  try {
    return commands[chosen.index].run(session);
  } catch (const Json::exception& error) {
    return session.fail(failure("the server's reply is not what gslbd sends: {}", error.what()));
  }
}

}  // namespace gslb::ctl
