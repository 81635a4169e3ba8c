#include <CLI/CLI.hpp>

#include "base/command_line.h"
#include "base/log.h"
#include "base/program.h"
#include "base/text.h"
#include "server/daemon/process.h"
#include "server/daemon/run.h"
#include "server/guards/first_load.h"
#include "server/net/xdp_port.h"
#include "server/sources/config/configuration.h"
#include "server/sources/kubernetes/settings.h"

namespace gslb::daemon {
namespace {

int check(const std::string& path) {
  Diagnostics diagnostics;
  const auto configuration = config::load_configuration(path, diagnostics);
  fmt::print(stderr, "{}", diagnostics.to_string());
  if (!configuration) return kExitFailed;
  if (const Status built = net::xdp_built_in(); configuration->settings.net.xdp && !built) {
    fmt::print(stderr, "{}: xdp: {}; remove the key, or use a build with it\n", path,
               built.error().message);
    return kExitFailed;
  }
  for (const std::string& objection :
       guards::messages_of(guards::foresee_objections(*configuration))) {
    fmt::print(stderr, "warning: loading this will need --force, since {}\n", objection);
  }
  fmt::print("{} is valid: {}\n", path, config::describe(*configuration));
  if (const size_t hosts = configuration->catalog->model->aliases().size(); hosts > 0) {
    fmt::print("{} of aliases {} not looked up\n", counted(hosts, "host"),
               hosts == 1 ? "was" : "were");
  }
  if (const auto& settings = configuration->settings.kubernetes) {
    const size_t clusters = settings->clusters.size();
    fmt::print("{} {} not asked for objects\n", counted(clusters, "Kubernetes cluster"),
               clusters == 1 ? "was" : "were");
  }
  return kExitOk;
}

int serve(const std::string& path, Start start, bool force) {
  prepare_process();
  std::optional<LogSession> logging(std::in_place);
  return exit_after([&] { logging.reset(); }, run_daemon(path, start, force));
}

}  // namespace
}  // namespace gslb::daemon

int main(int argc, char** argv) {
  CLI::App app("Authoritative nameserver that steers by geography, health and load.", "gslbd");
  app.footer(
      "Serves in the foreground and logs to stderr. SIGHUP reloads; SIGUSR2 upgrades; "
      "SIGTERM stops.");
  std::string path;
  bool check_only = false;
  bool replace = false;
  bool force = false;
  app.add_option("-c,--config", path, "The configuration file")->type_name("FILE")->required();
  app.add_flag("--check", check_only, "Validate it, with its zones and geo databases, and exit");
  app.add_flag("--replace", replace, "Take over from the running gslbd without losing a query");
  app.add_flag("--force", force, "Start with it even if a guard objects")->excludes("--check");
  if (const auto status = gslb::parse_command_line(app, argc, argv)) return *status;
  if (check_only && replace) {
    fmt::print(stderr, "gslbd: give --check or --replace, not both\n");
    return gslb::kExitUsage;
  }
  if (check_only) return gslb::daemon::check(path);
  using enum gslb::daemon::Start;
  return gslb::daemon::serve(path, replace ? kReplacing : kAfresh, force);
}
