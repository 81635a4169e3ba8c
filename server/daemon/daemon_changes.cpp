#include "base/log.h"
#include "server/daemon/daemon.h"
#include "server/daemon/decision_log.h"
#include "server/daemon/systemd.h"
#include "server/sources/api/object_names.h"
#include "server/sources/api/serials.h"
#include "server/steering/hold_identity.h"

namespace gslb::daemon {

void Daemon::reload(Reloader::Scope scope, const std::string& actor, bool force, OnReload done,
                    Reloader::Proviso proviso) {
  if (handover_.is_replaced()) return log_warning("not reloading: this process has been replaced");
  if (takeover_ && !workers_) return takeover_->note_reload();
  // A successor watches the geo databases for itself.
  if (scope == Reloader::Scope::kEverything) handover_.note_reload();
  if (is_the_service_) notify_reloading();
  // The operator may have mended the store since it failed to open.
  if (!keeper_.is_open() && !fleet_)
    drain_store_.read(store::Reach::kLocal, {}, [](const auto& /*page*/) {});
  if (!revisions_.status()) objects_.submit({}, [](const auto& /*outcome*/) {});
  reloader_.reload(scope,
                   std::bind_front(&Daemon::conclude_reload, this, scope, actor, std::move(done)),
                   force, std::move(proviso));
}

void Daemon::reload_for_geo() {
  log_info("a geo database has been replaced");
  reload(Reloader::Scope::kGeoDatabases, {}, /*force=*/false, {});
}

void Daemon::reload_for_files(std::shared_ptr<const FilesSeen> seen) {
  log_info("the files have changed");
  reload(Reloader::Scope::kEverything, "reload_on_change", /*force=*/false, {},
         std::bind_front(&FilesSeen::vouch_for, std::move(seen)));
}

void Daemon::watch_files(config::Inputs inputs, bool were_taken) {
  const config::Settings& settings = reloader_.current().settings;
  if (!settings.reload_on_change) return configuration_watch_.watch({});
  // These have their own watch, but a new one may be what a rejected configuration waits for.
  if (were_taken) {
    for (const config::GeoDatabase& database : settings.databases)
      inputs.stamps.erase(database.path);
  }
  configuration_watch_.watch(std::move(inputs));
}

void Daemon::prepare(Reloader::Candidate& next) {
  if (next.scope == Reloader::Scope::kEverything) objects_.refit(next);
  if (next.diagnostics.error_count() > 0) return;
  if (next.scope == Reloader::Scope::kEverything) kubernetes_.refit(next);
  aliases_.prepare(next);
  signing_.prepare(next.catalog);
  primary_.prepare(next);
  if (admin_ && next.scope == Reloader::Scope::kEverything) admin_->read_tokens();
}

void Daemon::stage(const std::shared_ptr<const model::Model>& model, const Reloader::Staged& done) {
  if (!steering::StagedChange::is_large(engine().model(), *model)) return done({});
  using Counts = std::shared_ptr<const net::AnswerCounts>;
  const auto counts = std::make_shared<Counts>(workers_ ? workers_->answers() : nullptr);
  const auto make_counts = [counts, model] {
    if (*counts) *counts = (*counts)->under(model);
  };
  const auto adopt_counts = [this, counts, done](const Status& staged) {
    if (staged && workers_ && *counts) workers_->count_in(*counts);
    done(staged);
  };
  steering_.stage(model, reloader_.next_heap(), make_counts, adopt_counts);
}

void Daemon::apply(const config::Configuration& next, Reloader::Scope scope,
                   Diagnostics& diagnostics) {
  const config::Settings& settings = next.settings;
  set_log_format(settings.log.format);
  primary_.follow(next, scope);
  steering_.change_model(settings.model);
  if (fleet_) fleet_->note_new_model();
  aliases_.follow(next);
  kubernetes_.follow(next, scope);
  latency_.follow(next, scope);
  if (scope == Reloader::Scope::kChanges) return;
  if (scope == Reloader::Scope::kEverything) objects_.adopt_refit();
  if (scope == Reloader::Scope::kEverything) guards_.follow(next);
  if (fleet_) describe_to_fleet(next);

  if (workers_) instruct_workers(settings);
  geo_watch_.watch(geo_databases_of(next));
  secondaries_.follow(next);
  notify_.reconfigure(settings.notify);

  if (admin_) take_up_tokens(settings, diagnostics);
  const SourceLocation file{settings.path};
  if (admin_ && !handover_.is_replaced() && settings.admin &&
      settings.admin->listen == resources_.admin_address) {
    const Status renewed = admin_->serve(settings.admin->tls);
    if (!renewed) diagnostics.warning(file, renewed.error().message + "; admin.tls is unchanged");
  }
  for (const std::string& key : resources_.restart_required(settings)) {
    diagnostics.warning(file, "restart required: " + key + " stays as it was until then");
  }
  for (const steering::Drain& drain : admin::unexpired(engine().drains(), steady_now())) {
    const Status applies = admin::DrainScope::of(drain).check(*settings.model);
    const bool is_hold = drain.kind == steering::OrderKind::kHold;
    if (applies || (is_hold && !follow_hold(drain, *settings.model).empty())) continue;
    diagnostics.warning(file, fmt::format("{} {} is now dormant: {}", to_string(drain.kind),
                                          drain.id, applies.error().message));
  }
}

// Whoever asked may at once overwrite the files and restart us, so the reply waits for the copy.
void Daemon::conclude_reload(Reloader::Scope scope, const std::string& actor, const OnReload& done,
                             const admin::ReloadReport& outcome) {
  const Task reply = [done, outcome] {
    if (done) done(outcome);
  };
  keeper_.record(history_entry(outcome, actor));
  if (is_the_service_) notify_ready(summary());
  if (scope != Reloader::Scope::kEverything) return reply();
  watch_files(reloader_.inputs(), outcome.applied);
  if (outcome.applied && outcome.forced) kubernetes_.release_retained();
  if (outcome.applied) objects_.note_reload(actor, outcome.forced, outcome.objections);
  guards_.keep(reply);
}

void Daemon::instruct_workers(const config::Settings& settings) {
  workers_->defend(settings.defences);
  workers_->sample_decisions(settings.log.decisions_one_in, DecisionLog());
}

// A listener outlasts its section until a restart, but the section's tokens must not.
void Daemon::take_up_tokens(const config::Settings& settings, Diagnostics& diagnostics) {
  const std::vector<admin::Token> none;
  for (const std::string& warning :
       admin_->set_tokens(settings.admin ? settings.admin->tokens : none)) {
    diagnostics.warning({settings.path}, warning);
  }
}

void Daemon::describe_to_fleet(const config::Configuration& configuration) {
  fleet::WrittenParts written{api::kSource};
  if (const api::Standing& standing = objects_.standing();
      standing.objects.all(store::ObjectKind::kRecords).size() > 0) {
    written.has_records = [standing](zones::NameView owner, zones::RecordType type) {
      return standing.served(api::records_key(owner, type)) != nullptr;
    };
  }
  written.serial_raise = [objects = objects_.standing().objects](zones::NameView zone) {
    return api::raise_in(objects, api::serial_key(zone));
  };
  fleet_->describe(configuration.catalog, std::move(written));
}

}  // namespace gslb::daemon
