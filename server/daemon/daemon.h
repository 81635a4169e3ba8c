#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/lifetime.h"
#include "base/log.h"
#include "server/admin/admin_service.h"
#include "server/admin/objects/object_handler.h"
#include "server/daemon/alias_driver.h"
#include "server/daemon/answer_meter.h"
#include "server/daemon/change_watch.h"
#include "server/daemon/check_driver.h"
#include "server/daemon/clock_watch.h"
#include "server/daemon/guard_driver.h"
#include "server/daemon/handover.h"
#include "server/daemon/hold_driver.h"
#include "server/daemon/kubernetes_driver.h"
#include "server/daemon/latency_driver.h"
#include "server/daemon/notify_driver.h"
#include "server/daemon/object_driver.h"
#include "server/daemon/primary_driver.h"
#include "server/daemon/pushed_feeds.h"
#include "server/daemon/reloader.h"
#include "server/daemon/resources.h"
#include "server/daemon/secondary_driver.h"
#include "server/daemon/signing_driver.h"
#include "server/daemon/steering_driver.h"
#include "server/daemon/takeover.h"
#include "server/daemon/update_driver.h"
#include "server/fleet/fleet.h"
#include "server/net/worker_pool.h"
#include "server/store/local_drain_store.h"
#include "server/store/local_revision_store.h"

namespace gslb::daemon {

// Wires the configuration, steering, the store, the API and the workers together, on the control
// loop.
class Daemon final : public admin::Backend, Pinned {
 public:
  Daemon(Loop& loop, config::Configuration first, const guards::FirstLoad& loaded,
         Resources resources, std::optional<Predecessor> predecessor);
  ~Daemon() override;

  // Returns when the loop is stopped.
  Status run();

  // What the API asks for, in daemon_backend.cpp.
  [[nodiscard]] const steering::Engine& engine() const override;
  [[nodiscard]] admin::ServerView view() const override;
  [[nodiscard]] insight::ServerState state() const override;
  [[nodiscard]] std::shared_ptr<const net::ClientSample> clients() const override;
  void history(store::HistoryQuery query, OnHistory done) override;
  Status push_load(const model::Region& region, std::string_view body) override;
  Pushed push_check(const std::string& name, probes::PushedReport report) override;
  void reload(const std::string& actor, bool force, OnReload done) override;
  void serve_objects(const admin::RouteMatch& match, const admin::Request& request,
                     admin::Respond respond) override;
  void serve_latency(admin::Operation operation, admin::Request request,
                     admin::Respond respond) override;

 private:
  using Ownership = store::StateKeeper::Ownership;

  // Starting and serving.
  [[nodiscard]] std::unique_ptr<fleet::Fleet> join_fleet(const config::Configuration& first);
  void catch_up_with_fleet();
  void start_when_ready();
  void start_serving();
  void report_start(unsigned workers);
  Status serve_admin();
  void become_the_service();
  [[nodiscard]] std::string summary() const;
  [[nodiscard]] std::shared_ptr<const query::Snapshot> snapshot();
  void publish();
  [[nodiscard]] std::shared_ptr<const net::AnswerCounts> answers() const;
  void run_errand(const std::shared_ptr<net::Errand>& errand);
  void announce(const steering::Notice& notice);
  void report(LogLevel level, store::HistoryEntry entry);
  void remember();

  // The steps of a reload or another change, in daemon_changes.cpp.
  void reload(Reloader::Scope scope, const std::string& actor, bool force, OnReload done,
              Reloader::Proviso proviso = {});
  void reload_for_geo();
  void reload_for_files(std::shared_ptr<const FilesSeen> seen);
  void watch_files(config::Inputs inputs, bool were_taken);
  // On the thread pool.
  void prepare(Reloader::Candidate& next);
  void stage(const std::shared_ptr<const model::Model>& model, const Reloader::Staged& done);
  void apply(const config::Configuration& next, Reloader::Scope scope, Diagnostics& diagnostics);
  void conclude_reload(Reloader::Scope scope, const std::string& actor, const OnReload& done,
                       const admin::ReloadReport& outcome);
  void instruct_workers(const config::Settings& settings);
  void take_up_tokens(const config::Settings& settings, Diagnostics& diagnostics);
  void describe_to_fleet(const config::Configuration& configuration);

  // The steps of replacing another process, and of being replaced, in daemon_handover.cpp.
  [[nodiscard]] Status check_objects() const;
  void succeed(Predecessor predecessor);
  void take_charge(bool outdated);
  void complete_takeover();
  void hold_changes(Handover::OnSaved done);
  void share_state(Handover::OnSaved done);
  void resume();
  void retire();

  Loop& loop_;
  const Time started_at_ = steady_now();
  Resources resources_;
  Status outcome_;
  store::StateKeeper keeper_;
  std::optional<net::WorkerPool> workers_;
  store::LocalRevisionStore revisions_;
  // These three complete the first configuration for those that follow.
  ObjectDriver objects_;
  KubernetesDriver kubernetes_;
  AliasDriver aliases_;
  PrimaryDriver primary_;
  SecondaryDriver secondaries_;
  SigningDriver signing_;
  SteeringDriver steering_;
  GuardDriver guards_;
  UpdateDriver updates_{objects_};
  PushedFeeds pushed_feeds_;
  CheckDriver checks_;
  std::unique_ptr<fleet::Fleet> fleet_;
  bool has_fleet_state_ = false;
  NotifyDriver notify_;
  store::LocalDrainStore drain_store_;  // Unused in a fleet.
  admin::DrainHandler drain_handler_;
  HoldDriver holds_;
  std::optional<admin::AdminService> admin_;
  admin::ObjectHandler object_handler_;  // After that, since its threads finish requests.
  LatencyDriver latency_;                // Likewise.
  ChangeWatch geo_watch_;
  ChangeWatch configuration_watch_;
  ClockWatch clock_watch_;
  AnswerMeter answer_meter_;
  Timer answer_count_timer_;
  admin::Trends trends_;
  Timer trend_timer_;
  bool remembering_soon_ = false;
  Timer remember_timer_;
  bool is_the_service_ = false;  // As systemd sees it: ready, and the main process.
  std::optional<Takeover> takeover_;
  Handover handover_;
  Lifetime of_hold_;  // Until the changes that were held for a successor are released.
  Timer lingering_;
  Reloader reloader_;  // Last, since its destructor runs the loop.
};

}  // namespace gslb::daemon
