#include "server/daemon/daemon.h"

#include "base/log.h"
#include "base/program.h"
#include "base/text.h"
#include "server/daemon/process.h"
#include "server/daemon/systemd.h"

namespace gslb::daemon {
namespace {

constexpr Duration kAnswerCountPeriod = 10s;
constexpr Duration kRememberPeriod = 5s;
// After a change worth a notice, and long enough to gather the others of the same incident.
constexpr Duration kRememberSoon = 100ms;

}  // namespace

Daemon::Daemon(Loop& loop, config::Configuration first, const guards::FirstLoad& loaded,
               Resources resources, std::optional<Predecessor> predecessor)
    : loop_(loop),
      resources_(std::move(resources)),
      keeper_(loop, resources_.folder),
      revisions_(loop, keeper_, resources_.folder),
      objects_(loop, revisions_, keeper_, reloader_, first),
      kubernetes_(loop, keeper_, reloader_, first, [this] { return engine().state(steady_now()); }),
      aliases_(loop, keeper_, first,
               [this](Reloader::Change change) { reloader_.change(std::move(change)); }),
      primary_(loop, keeper_, first),
      secondaries_(loop, resources_.folder, reloader_),
      signing_(loop, first.catalog, [this] { publish(); }),
      steering_(loop, first.settings.model, keeper_.recalled(),
                {.on_first_round = [this] { start_when_ready(); },
                 .on_new_table = [this] { publish(); },
                 .on_notice = [this](const steering::Notice& notice) { announce(notice); },
                 .on_handled =
                     [this](const steering::Actions& actions) {
                       if (fleet_) fleet_->note(actions);
                       checks_.answer(actions.probes);
                       holds_.note(actions);
                       notify_.note(actions);
                     }}),
      guards_(loop, steering_.engine(), keeper_, resources_.folder, loaded),
      checks_(loop, keeper_, steering_),
      fleet_(join_fleet(first)),
      notify_(loop, steering_.engine(), keeper_, fleet_.get(), first.settings.notify),
      drain_store_(keeper_,
                   [this](const auto& drains) { steering_.send(steering::DrainsChanged{drains}); }),
      drain_handler_(loop, *this, fleet_ ? fleet_->drain_store() : drain_store_),
      holds_(loop, steering_.engine(), fleet_ ? fleet_->drain_store() : drain_store_, fleet_.get(),
             [this](const steering::Drain& hold) {
               return kubernetes_.discovery()->may_bring_back(hold, engine().model());
             }),
      object_handler_(loop, objects_),
      latency_(loop, resources_.folder, reloader_, fleet_.get()),
      geo_watch_(loop, kGeoPatience, [this](const auto& /*seen*/) { reload_for_geo(); }),
      configuration_watch_(loop, kConfigurationPatience,
                           std::bind_front(&Daemon::reload_for_files, this)),
      clock_watch_(
          loop,
          [this] { fleet_ ? fleet_->follow_clock_step() : drain_store_.follow_clock_step(); }),
      answer_count_timer_(loop, [this] { steering_.send(answer_meter_.read(*answers())); }),
      trend_timer_(loop, [this] { trends_.sample(engine(), *answers(), steady_now()); }),
      remember_timer_(loop, [this] { remember(); }),
      handover_(loop, resources_,
                {.on_begun = [this](Handover::OnSaved done) { hold_changes(std::move(done)); },
                 .on_abandoned = [this] { resume(); },
                 .on_replaced = [this] { retire(); }}),
      lingering_(loop, [this] { loop_.stop(); }),
      reloader_(loop, std::move(first), std::bind_front(&Daemon::prepare, this),
                std::bind_front(&Daemon::stage, this), std::bind_front(&Daemon::apply, this)) {
  if (fleet_) objects_.use(fleet_->revision_store());
  if (fleet_) describe_to_fleet(reloader_.current());
  geo_watch_.watch(geo_databases_of(reloader_.current()));
  watch_files(loaded.inputs, reloader_.current().files->why_last_good.empty());
  secondaries_.follow(reloader_.current());
  if (predecessor) succeed(*std::move(predecessor));
  latency_.follow(reloader_.current(), Reloader::Scope::kEverything);
  objects_.guard_with(std::bind_front(&GuardDriver::review_write, &guards_),
                      std::bind_front(&AliasDriver::prepare, &aliases_));
  reloader_.review_with(std::bind_front(&GuardDriver::review_reload, &guards_));
  guards_.follow(reloader_.current());
}

// Some members run the loop as they go, after the reloader has gone.
Daemon::~Daemon() {
  of_hold_.end();
  aliases_.stop();
  kubernetes_.stop();
  secondaries_.stop();
  objects_.stop();
  guards_.stop();
  latency_.stop();
}

Status Daemon::run() {
  if (Status whole = takeover_ ? check_objects() : Status(); !whole) return whole;
  if (resources_.admin_listener) {
    admin_.emplace(loop_, *this, drain_handler_, resources_.folder, resources_.admin_listener);
    Diagnostics diagnostics;
    take_up_tokens(reloader_.current().settings, diagnostics);
    log_diagnostics(diagnostics);
  }
  // A predecessor serves the API until we are ready, so that /readyz never falters.
  if (Status listening = takeover_ ? Status() : serve_admin(); !listening) return listening;
  guards_.keep_now();
  loop_.run();
  takeover_.reset();
  if (is_the_service_) notify_stopping();
  if (admin_ && !handover_.is_replaced()) admin_->set_ready(false);
  if (workers_) remember();
  if (workers_) aliases_.remember();
  if (workers_) kubernetes_.remember();
  return outcome_;
}

std::unique_ptr<fleet::Fleet> Daemon::join_fleet(const config::Configuration& first) {
  if (!first.settings.fleet) return nullptr;
  return std::make_unique<fleet::Fleet>(
      loop_, *first.settings.fleet, steering_.engine(), keeper_, revisions_, checks_.checks(),
      fleet::Fleet::Callbacks{
          .on_event = [this](steering::Event event) { steering_.send(std::move(event)); },
          .on_ready = [this] { catch_up_with_fleet(); },
          .on_keys = [this] { notify_.wake(); },
          .serves_all_of =
              [this](store::RevisionNumber revision) {
                const api::Standing& standing = objects_.standing();
                return standing.objects.revision == revision && standing.held_back->empty();
              }});
}

// Resolvers would remember being told that the fleet's newer names do not exist.
void Daemon::catch_up_with_fleet() {
  const auto start = [this](const api::Outcome& /*outcome*/) {
    has_fleet_state_ = true;
    start_when_ready();
  };
  const bool is_behind =
      fleet_->revision_store().fleet_revision() > objects_.standing().objects.revision;
  // An empty write changes nothing, and is answered once all before it are served.
  is_behind ? objects_.submit({}, start) : start({});
}

void Daemon::start_when_ready() {
  if (steering_.in_first_round() || (fleet_ && !has_fleet_state_)) return;
  // A predecessor may be answering for a zone of which we have no copy yet.
  takeover_ ? secondaries_.await_copies([this] { start_serving(); }) : start_serving();
}

// Until now queries have waited in the sockets, so none is answered without regard to health.
void Daemon::start_serving() {
  if (admin_) admin_->set_ready(true);
  if (takeover_ && outcome_) outcome_ = serve_admin();
  if (!outcome_) return loop_.stop();

  const net::Settings& net = resources_.net;
  const unsigned workers = net::worker_count(net);
  workers_.emplace(loop_, resources_.sockets, workers, snapshot(),
                   std::bind_front(&Daemon::run_errand, this),
                   reloader_.current().settings.defences);
  instruct_workers(reloader_.current().settings);
  if (admin_) workers_->sample_clients();
  if (net.xdp && !takeover_) outcome_ = workers_->start_xdp(*net.xdp);
  if (!outcome_) return loop_.stop();

  answer_count_timer_.repeat(kAnswerCountPeriod);
  trend_timer_.repeat(admin::Trends::kStep);
  primary_.start(net.listen);
  holds_.start();
  notify_.start();
  remember();
  // Ahead of the log line, on seeing which a script may at once replace us.
  if (!takeover_) become_the_service();
  report_start(workers);
  if (takeover_) takeover_->announce_serving();
}

void Daemon::report_start(unsigned workers) {
  std::vector<std::string> addresses;
  for (const SocketAddress& address : resources_.sockets.addresses()) {
    addresses.push_back(address.to_string());
  }
  for (const SocketAddress& address : resources_.sockets.proxied) {
    addresses.push_back(address.to_string() + " (PROXY)");
  }
  report(LogLevel::kInfo,
         store::history_entry(steady_now(), "start",
                              fmt::format("gslbd {} serving {} on {} with {}", version(),
                                          describe(reloader_.current()), join(addresses, ", "),
                                          counted(workers, "worker"))));
  for (const steering::Drain& drain : admin::unexpired(engine().drains(), steady_now())) {
    log_info("still in force: {}", admin::describe(drain));
  }
}

Status Daemon::serve_admin() {
  return admin_ ? admin_->serve(reloader_.current().settings.admin->tls) : Status();
}

void Daemon::become_the_service() {
  is_the_service_ = true;
  handover_.listen();
  notify_ready(summary());
}

std::string Daemon::summary() const {
  const admin::ReloadRecord& reloads = reloader_.record();
  const config::SourceFiles& files = *reloader_.current().files;
  return fmt::format("Serving generation {}: {}{}{}{}", reloads.generation,
                     describe(reloader_.current()),
                     files.why_last_good.empty() ? "" : "; it is the last good configuration",
                     files.held_back.empty() ? "" : "; included files are held back",
                     reloads.last && !reloads.last->applied ? "; a reload was rejected" : "");
}

std::shared_ptr<const query::Snapshot> Daemon::snapshot() {
  return primary_.with_serials(signing_.snapshot(reloader_.current().catalog, engine().table()));
}

void Daemon::publish() {
  if (workers_) workers_->publish(snapshot());
}

std::shared_ptr<const net::AnswerCounts> Daemon::answers() const {
  if (workers_) return workers_->answers();
  return std::make_shared<net::AnswerCounts>(reloader_.current().catalog->model, 0);
}

void Daemon::run_errand(const std::shared_ptr<net::Errand>& errand) {
  switch (errand->kind) {
    case net::Errand::Kind::kUpdate:
      return updates_.take(errand, reloader_.current());

    case net::Errand::Kind::kNotify:
      return secondaries_.take_notify(*errand);

    case net::Errand::Kind::kTransfer:
      return primary_.transfer(errand);
  }
}

void Daemon::announce(const steering::Notice& notice) {
  report(notice.is_good_news() ? LogLevel::kInfo : LogLevel::kWarning,
         store::history_entry(steady_now(), notice));
  if (!std::exchange(remembering_soon_, true)) remember_timer_.start(kRememberSoon);
}

void Daemon::report(LogLevel level, store::HistoryEntry entry) {
  store::log_entry(level, entry);
  keeper_.record(std::move(entry));
}

void Daemon::remember() {
  checks_.save();
  notify_.save();
  keeper_.remember(engine().state(steady_now()));
  remembering_soon_ = false;
  remember_timer_.start(kRememberPeriod);
}

}  // namespace gslb::daemon
