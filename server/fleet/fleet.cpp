#include "server/fleet/fleet.h"

#include <algorithm>

#include "base/log.h"

namespace gslb::fleet {

Fleet::Fleet(Loop& loop, const Settings& settings, const steering::Engine& engine,
             store::StateKeeper& keeper, store::LocalRevisionStore& disk,
             probes::PushedChecks& checks, Callbacks callbacks)
    : loop_(loop),
      node_(settings.node),
      keeper_(keeper),
      callbacks_(std::move(callbacks)),
      coordinator_(settings.node, engine, steady_now()),
      clocks_(settings.node),
      check_relay_(settings.node, checks),
      etcd_(loop, settings.etcd,
            {.on_joined = [this](auto listing) { join(listing); },
             .on_changes = [this](auto changes) { follow(changes); },
             .on_heard = [this] { coordinator_.hear(steady_now()); },
             .on_failure =
                 [this] {
                   if (etcd_.tried_every_member()) become_ready();
                 }}),
      drain_store_(loop, etcd_, clocks_, keeper,
                   [this](const std::vector<steering::Drain>& drains) {
                     callbacks_.on_event(steering::DrainsChanged{drains});
                   }),
      revision_store_(loop, etcd_, node_, disk, keeper, [this] { schedule(); }),
      deadline_(loop, [this] { advance(); }),
      start_limit_(loop, [this] { become_ready(); }) {
  start_limit_.start(Coordinator::kLongestSilence);
}

Fleet::~Fleet() {
  closing_ = true;
  revision_store_.stop();
  loop_.finish_pool_work();
}

void Fleet::note(const steering::Actions& actions) {
  if (!actions.own_view_changed && !actions.controlled) return;
  coordinator_.note(actions);
  schedule();
}

void Fleet::note_new_model() {
  coordinator_.note_new_model();
  schedule();
}

void Fleet::describe(std::shared_ptr<const query::Catalog> catalog, WrittenParts written) {
  to_fingerprint_ = [catalog = std::move(catalog), written = std::move(written)] {
    return fingerprint_of(*catalog, written);
  };
  take_fingerprint();
}

void Fleet::take_fingerprint() {
  if (!to_fingerprint_ || std::exchange(fingerprinting_, true)) return;
  const auto fingerprint = std::make_shared<Fingerprint>();
  loop_.run_in_pool(
      [fingerprint, take = std::exchange(to_fingerprint_, {})] { *fingerprint = take(); },
      [this, fingerprint] {
        if (closing_) return;
        fingerprinting_ = false;
        coordinator_.describe(std::move(*fingerprint));
        take_fingerprint();
        schedule();
      });
}

void Fleet::note_latency_map(std::optional<MapStamp> stamp) {
  coordinator_.note_latency_map(std::move(stamp));
  schedule();
}

void Fleet::share(const std::string& region, probes::LoadReport pushed) {
  coordinator_.share(region, std::move(pushed));
  schedule();
}

void Fleet::share_check(const std::string& name) {
  check_relay_.share(name);
  schedule();
}

void Fleet::claim(steering::HoldClaims holds) {
  if (coordinator_.claim(std::move(holds))) schedule();
}

steering::HoldVotes Fleet::hold_votes() const {
  steering::HoldVotes votes = coordinator_.hold_votes();
  // The Coordinator still has the fingerprint of an earlier catalog.
  votes.all_alike &= !fingerprinting_;
  // Nor must a node end the hold of a service that has yet to reach it.
  votes.all_alike &= callbacks_.serves_all_of(revision_store_.fleet_revision());
  return votes;
}

void Fleet::follow_clock_step() {
  clocks_.note_step();
  drain_store_.follow_clock_step();
  schedule();
}

void Fleet::set_silent(bool silent) {
  silent_ = silent;
  schedule();
}

void Fleet::try_commit(const EtcdTransaction& transaction) {
  if (etcd_.joined()) etcd_.commit(transaction, [](const Result<EtcdReply>& /*reply*/) {});
}

View Fleet::view() const {
  View view = coordinator_.view(steady_now());
  view.sessions = etcd_.sessions();
  view.writes = etcd_.writes();
  store::ClockSkews skews = view.alone ? store::ClockSkews() : clocks_.skews(clock_step());
  skews[node_] = Duration();
  for (NodeView& node : view.nodes) node.clock_skew = skews[node.name];
  find_map_lags(view.nodes, wall_now());
  if (etcd_.joined()) view.etcd = etcd_.endpoint();
  if (view.alone) view.problems.push_back(describe_solitude());
  if (const Status books = drain_store_.status(); !books) {
    view.problems.push_back(books.error().message);
  }
  const Status objects = revision_store_.status();
  if (!objects) view.problems.push_back(objects.error().message);
  view.follows_objects = objects.ok();
  view.revision = revision_store_.fleet_revision();
  view.has_objects = revision_store_.objects().size() > 0;
  return view;
}

void Fleet::join(std::span<const EtcdEntry> listing) {
  if (announced_alone_ == false)
    log_info("moved to {} after {}", etcd_.endpoint(), etcd_.problem());
  coordinator_.join(listing, etcd_.lease(), steady_now());
  clocks_.join(listing);
  notify_keys_.join(listing);
  check_relay_.join(listing, steady_now());
  drain_store_.join(listing);
  revision_store_.join(listing);
  advance();
  become_ready();
}

void Fleet::follow(std::span<const EtcdEntry> changes) {
  coordinator_.follow(changes, steady_now());
  clocks_.follow(changes, steady_now());
  notify_keys_.follow(changes);
  check_relay_.follow(changes, steady_now());
  drain_store_.follow(changes);
  revision_store_.follow(changes);
  advance();
}

void Fleet::advance() {
  coordinator_.note_revision(revision_store_.objects().revision);
  for (steering::Event& event : coordinator_.advance(steady_now()))
    callbacks_.on_event(std::move(event));
  // Only a new listing brings back the votes that have been discarded.
  if (coordinator_.alone() && etcd_.joined()) etcd_.fail("it has been silent for too long");
  announce_standing();
  callbacks_.on_keys();
  const Time now = steady_now();
  check_relay_.set_alone(coordinator_.alone(), now);
  write();
  // A write that is overdue is waiting for something which leads here again.
  const Time deadline =
      std::min(coordinator_.next_deadline(), clocks_.due_at() > now ? clocks_.due_at() : kNever);
  if (deadline != kNever) deadline_.start(deadline - steady_now());
}

void Fleet::schedule() { deadline_.start(0s); }

// One transaction at a time keeps them in order, and gathers the more into each the slower etcd is.
void Fleet::write() {
  if (writing_ || silent_ || !etcd_.joined()) return;
  EtcdTransaction transaction{.writes = coordinator_.take_writes()};
  clocks_.add_write(transaction.writes, steady_now(), clock_step());
  check_relay_.add_writes(transaction.writes, steady_now());
  if (transaction.writes.empty()) return;
  writing_ = true;
  etcd_.commit(transaction, [this](const Result<EtcdReply>& /*reply*/) {
    writing_ = false;
    schedule();
  });
}

void Fleet::announce_standing() {
  const bool alone = coordinator_.alone();
  if ((alone && !ready_) || announced_alone_ == alone) return;
  announced_alone_ = alone;
  const std::string message =
      alone ? describe_solitude()
            : fmt::format("{} has joined the fleet through {}", node_, etcd_.endpoint());
  store::HistoryEntry entry =
      store::history_entry(steady_now(), alone ? "fleet_lost" : "fleet_joined", message);
  store::log_entry(alone ? LogLevel::kWarning : LogLevel::kInfo, entry);
  keeper_.record(std::move(entry));
}

std::string Fleet::describe_solitude() const {
  return fmt::format("{} is alone, going by its own probes and the last known drains (etcd: {})",
                     node_, etcd_.problem());
}

void Fleet::become_ready() {
  if (std::exchange(ready_, true)) return;
  announce_standing();
  callbacks_.on_ready();
}

}  // namespace gslb::fleet
