#include "server/control/daemon.h"

#include <csignal>
#include <optional>

#include "base/log.h"
#include "base/program.h"
#include "base/text.h"
#include "server/control/process.h"
#include "server/control/reloader.h"
#include "server/control/signing_driver.h"
#include "server/control/steering_driver.h"
#include "server/net/worker_pool.h"

namespace gslb {
namespace {

constexpr Duration kAnswerCountPeriod = 10s;

// Wires the configuration, steering and the workers together, on the control loop.
class Daemon : Pinned {
 public:
  Daemon(Loop& loop, Configuration first, Sockets sockets)
      : loop_(loop),
        net_(first.settings.net),
        sockets_(std::move(sockets)),
        signing_(loop, first.catalog, [this] { publish(); }),
        steering_(loop, first.settings.plan, {},
                  {.on_first_round = [this] { start_serving(); },
                   .on_new_table = [this] { publish(); },
                   .on_notice = [](const Notice& notice) { log_notice(notice); }}),
        answer_count_timer_(loop, [this] { count_answers(); }),
        reloader_(
            loop, std::move(first),
            [this](const Configuration& next) { signing_.prepare(next.catalog); },
            [this](const Configuration& next, Diagnostics& notes) { apply(next, notes); }) {}

  void reload() { reloader_.reload(); }
  [[nodiscard]] bool failed() const { return failed_; }

 private:
  static void log_notice(const Notice& notice) {
    log_line(notice.is_good_news() ? LogLevel::kInfo : LogLevel::kWarning, notice.message);
  }

  [[nodiscard]] std::shared_ptr<const Snapshot> snapshot() {
    return signing_.snapshot(reloader_.current().catalog, steering_.engine().table());
  }

  // Until now queries have waited in the sockets, so none is answered without regard to health.
  void start_serving() {
    const unsigned workers = worker_count(net_);
    workers_.emplace(loop_, sockets_, workers, snapshot());
    workers_->defend(reloader_.current().settings.defences);
    if (const Status bypass = net_.xdp ? workers_->start_xdp(*net_.xdp) : Status(); !bypass) {
      log_error("{}", bypass.error().message);
      failed_ = true;
      loop_.stop();
      return;
    }
    answer_count_timer_.repeat(kAnswerCountPeriod);

    std::vector<std::string> addresses;
    for (const SocketAddress& address : sockets_.addresses()) {
      addresses.push_back(address.to_string());
    }
    log_info("gslbd {} serving {} on {} with {}", version(), describe(reloader_.current()),
             join(addresses, ", "), counted(workers, "worker"));
  }

  void publish() {
    if (workers_) workers_->publish(snapshot());
  }

  void apply(const Configuration& next, Diagnostics& diagnostics) {
    if (next.settings.net != net_) {
      diagnostics.warning({next.settings.path},
                          "restart required: listen, workers or xdp has changed, and stays as it "
                          "was until then");
    }
    if (workers_) workers_->defend(next.settings.defences);
    counted_answers_.clear();
    steering_.change_plan(next.settings.plan);
  }

  // Tells the load controller which services' TTLs matter most.
  void count_answers() {
    const AnswerCounts counts = workers_->answers();
    const std::vector<Service>& services = counts.plan().services;
    std::vector<uint64_t> totals(services.size());
    for (ServiceId id = 0; id < services.size(); ++id) {
      for (size_t endpoint = 0; endpoint < services[id].endpoints.size(); ++endpoint) {
        totals[id] += counts.of(id, static_cast<EndpointId>(endpoint));
      }
    }
    AnswersCounted event;
    for (size_t id = 0; id < counted_answers_.size(); ++id) {
      event.answers.push_back(totals[id] - counted_answers_[id]);
    }
    counted_answers_ = std::move(totals);
    steering_.send(std::move(event));
  }

  Loop& loop_;
  const NetSettings net_;
  const Sockets sockets_;
  std::optional<WorkerPool> workers_;
  SigningDriver signing_;
  SteeringDriver steering_;
  std::vector<uint64_t> counted_answers_;  // By ServiceId; empty after a reload.
  Timer answer_count_timer_;
  bool failed_ = false;
  Reloader reloader_;  // Last, since its destructor runs the loop.
};

}  // namespace

int run_daemon(const std::string& path) {
  Loop loop;
  std::optional<Daemon> daemon;
  // Watched from the start, so that a signal during the first load waits rather than kills.
  const auto stop = [&] { loop.stop(); };
  const SignalWatch terminate(loop, SIGTERM, stop);
  const SignalWatch interrupt(loop, SIGINT, stop);
  const SignalWatch hang_up(loop, SIGHUP, [&] {
    if (daemon) daemon->reload();
  });

  Diagnostics diagnostics;
  auto configuration = load_configuration(path, diagnostics);
  if (!configuration) {
    fmt::print(stderr, "{}", diagnostics.to_string());
    return kExitFailed;
  }
  log_diagnostics(diagnostics);
  release_free_memory();

  auto sockets = open_sockets(configuration->settings.net);
  if (!sockets) {
    log_error("{}", sockets.error().message);
    return kExitFailed;
  }
  daemon.emplace(loop, std::move(*configuration), std::move(*sockets));
  loop.run();
  log_info("stopping");
  const bool failed = daemon->failed();
  daemon.reset();
  return failed ? kExitFailed : kExitOk;
}

}  // namespace gslb
