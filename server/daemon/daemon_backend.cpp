#include "server/daemon/daemon.h"

namespace gslb::daemon {

const steering::Engine& Daemon::engine() const { return steering_.engine(); }

admin::ServerView Daemon::view() const {
  admin::ServerView view(engine().state(steady_now()));
  view.started_at = started_at_;
  view.ready = workers_.has_value();
  if (workers_) view.traffic = workers_->traffic();
  view.answers = answers();
  view.signatures_expire = signing_.earliest_expiry();
  view.pushed_checks = checks_.reports();
  view.receivers = notify_.view();
  view.transfers_out = primary_.view();
  view.proxy_listeners = resources_.sockets.proxied;
  view.trends = trends_;
  view.reloads = reloader_.record();
  view.files = guards_.view();
  view.restart_required = resources_.restart_required(reloader_.current().settings);
  view.store = keeper_.status() ? revisions_.status() : keeper_.status();
  objects_.describe(view);
  updates_.describe(reloader_.current().settings, view);
  view.aliases = aliases_.states();
  view.secondaries = secondaries_.states();
  view.clusters = kubernetes_.discovery()->view();
  view.latency = latency_.view();
  if (fleet_) view.fleet = fleet_->view();
  return view;
}

insight::ServerState Daemon::state() const {
  insight::ServerState state(reloader_.current().catalog, engine().state(steady_now()));
  state.answers_naming = [counts = answers()](const model::Pool& pool, model::EndpointId endpoint) {
    return counts->of(pool, endpoint);
  };
  state.answers_for = [counts = answers()](const model::Service& one) { return counts->of(one); };
  state.objects_behind = std::bind_front(&kubernetes::Discovery::explain, kubernetes_.discovery());
  if (fleet_) state.fleet_warnings = fleet_->view().warnings();
  return state;
}

std::shared_ptr<const net::ClientSample> Daemon::clients() const {
  return workers_ ? workers_->clients() : nullptr;
}

void Daemon::history(store::HistoryQuery query, OnHistory done) {
  keeper_.history(std::move(query), std::move(done));
}

Status Daemon::push_load(const model::Region& region, std::string_view body) {
  Result<std::optional<probes::LoadReport>> report = pushed_feeds_.read(region, body, steady_now());
  if (!report) return report.error();
  if (*report && fleet_) fleet_->share(region.name, **report);
  if (*report) steering_.send(steering::FeedRead{region.name, **std::move(report)});
  return {};
}

Daemon::Pushed Daemon::push_check(const std::string& name, probes::PushedReport report) {
  if (!checks_.push(name, std::move(report))) return Pushed::kUnknown;
  if (fleet_) fleet_->share_check(name);
  return keeper_.ownership() == Ownership::kOurs ? Pushed::kTaken : Pushed::kBeingReplaced;
}

void Daemon::reload(const std::string& actor, bool force, OnReload done) {
  reload(Reloader::Scope::kEverything, actor, force, std::move(done));
}

void Daemon::serve_objects(const admin::RouteMatch& match, const admin::Request& request,
                           admin::Respond respond) {
  object_handler_.serve(match, request, std::move(respond));
}

void Daemon::serve_latency(admin::Operation operation, admin::Request request,
                           admin::Respond respond) {
  latency_.serve(operation, std::move(request), std::move(respond));
}

}  // namespace gslb::daemon
