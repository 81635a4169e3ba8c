#include "server/daemon/run.h"

#include <csignal>
#include <optional>

#include "base/log.h"
#include "base/program.h"
#include "server/daemon/daemon.h"
#include "server/daemon/heaps.h"
#include "server/daemon/process.h"
#include "server/daemon/successor_process.h"

namespace gslb::daemon {
namespace {

// False if there is nothing to serve, and it has said why.
bool load(const std::string& path, guards::StartOptions options, guards::FirstLoad& loaded) {
  loaded = {};  // So that two are never in memory.
  loaded = guards::load_first(path, options);
  if (!loaded.configuration) {
    exit_after([&] { fmt::print(stderr, "{}", loaded.diagnostics.to_string()); }, kExitFailed);
    return false;
  }
  set_log_format(loaded.configuration->settings.log.format);
  log_diagnostics(loaded.diagnostics);
  release_free_memory();
  return true;
}

// Until its offer, the predecessor may take up newer files than those that we have loaded.
Result<Predecessor> meet_predecessor(guards::FirstLoad& loaded, Time loaded_at,
                                     const std::function<bool()>& load_again) {
  const std::string state_dir = loaded.configuration->settings.state_dir;
  Result<Predecessor> predecessor =
      Predecessor::approach(loaded.configuration->settings, loaded_at);
  if (!predecessor || !is_outdated(loaded, loaded_at)) return predecessor;
  log_info("the files may have changed since they were read, so they are read again");
  if (!load_again()) return Error{"not taking over, since the files are now refused"};
  if (loaded.configuration->settings.state_dir == state_dir) return predecessor;
  return Error{"not taking over, since state_dir has changed"};
}

// Makes the daemon in `daemon`, where the signal handlers find it, and runs it.
Status serve(std::optional<Daemon>& daemon, Loop& loop, guards::FirstLoad loaded,
             std::optional<Predecessor> predecessor) {
  config::Configuration first = *std::exchange(loaded.configuration, std::nullopt);
  Result<Resources> resources =
      predecessor ? Resources::inherit(first.settings, std::move(predecessor->inheritance))
                  : Resources::take(first.settings);
  if (!resources) return resources.error();
  recall_latency_map(resources->folder, first);
  return daemon
      .emplace(loop, std::move(first), loaded, *std::move(resources), std::move(predecessor))
      .run();
}

}  // namespace

int run_daemon(const std::string& path, Start start, bool force) {
  Loop loop;
  std::optional<Daemon> daemon;
  // Watched from the start, so that a signal during the first load waits rather than kills.
  const auto stop = [&] { loop.stop(); };
  const SignalWatch terminate(loop, SIGTERM, stop);
  const SignalWatch interrupt(loop, SIGINT, stop);
  const SignalWatch hang_up(loop, SIGHUP, [&] {
    if (daemon) daemon->reload("SIGHUP", /*force=*/false, {});
  });
  SuccessorProcess successor(loop, path);
  const SignalWatch upgrade(loop, SIGUSR2, [&] { successor.start(); });

  const Time loaded_at = steady_now();
  guards::FirstLoad first;
  const auto load_files = [&] {
    return load(path, {.is_taking_over = start == Start::kReplacing, .force = force}, first);
  };
  if (!load_files()) return kExitFailed;

  std::optional<Predecessor> predecessor;
  if (start == Start::kReplacing) {
    Result<Predecessor> met = meet_predecessor(first, loaded_at, load_files);
    if (!met) {
      log_error("{}", met.error().message);
      return kExitFailed;
    }
    predecessor = *std::move(met);
  }
  const Status outcome = serve(daemon, loop, std::move(first), std::move(predecessor));
  if (outcome) {
    log_info("stopping");
  } else {
    log_error("{}", outcome.error().message);
  }
  daemon.reset();
  return outcome ? kExitOk : kExitFailed;
}

}  // namespace gslb::daemon
