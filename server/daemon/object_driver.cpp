#include "server/daemon/object_driver.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "server/daemon/stored_document.h"
#include "server/sources/api/held_back_document.h"
#include "server/sources/api/reload_revision.h"
#include "server/sources/api/source.h"

namespace gslb::daemon {
namespace {

constexpr size_t kMostWritesInTurn = 64;
// For a write that other nodes' writes keep overtaking.
constexpr Duration kWritePatience = 10s;
constexpr Duration kStoreRetryPause = 1s;
// Timers do not follow the wall clock when it steps.
constexpr Duration kLongestRampSleep = 10s;
constexpr size_t kMostUnnumberedReloads = 16;
// Each may wait for a silent resolver, and all other changes wait for them.
constexpr Duration kLongestRehearsals = 5s;

api::Refusal unavailable(const Error& error) {
  return {api::Refusal::Cause::kUnavailable, error.message};
}

// Null unless the outcome is a change that is to be made, or would be.
api::Accepted* change_in(api::Outcome& outcome) {
  auto* accepted = std::get_if<api::Accepted>(&outcome);
  return accepted != nullptr && !accepted->is_replay && !accepted->revision.changes.empty()
             ? accepted
             : nullptr;
}

void note_overridden(const std::vector<std::string>& objections, store::Revision& revision) {
  for (const std::string& objection : objections)
    revision.warnings.push_back("forced: " + objection);
}

}  // namespace

struct ObjectDriver::Turn {
  store::StoredObjects stored;
  std::vector<Pending> writes;
  std::vector<api::Outcome> outcomes;  // One for each write.
  api::Standing standing;              // Afterwards.
  // By the position of a dry run, what it would have served.
  std::map<size_t, std::shared_ptr<const query::Catalog>> rehearsed;
  size_t verdicts_due = 0;
  bool must_redo = false;  // What it decided rests on something that is not to be.
  bool is_committed = false;
};

ObjectDriver::ObjectDriver(Loop& loop, store::RevisionStore& store, store::StateKeeper& keeper,
                           Reloader& reloader, config::Configuration& first)
    : store_(&store),
      keeper_(keeper),
      reloader_(reloader),
      reporter_(keeper),
      node_(first.settings.fleet ? first.settings.fleet->node : ""),
      wake_(loop, [this] { start_next(); }) {
  Diagnostics diagnostics;
  api::Source source(first.settings, first.catalog, {}, wall_now());
  source.follow(store.objects(), diagnostics);
  log_diagnostics(diagnostics);
  const api::HeldObjects& earlier = standing_.held_back.edit() = recall_held_back();
  source.recall(earlier);
  for (const auto& [key, held] : *source.standing().held_back) {
    const bool was_served = !earlier.contains(key) || earlier.at(key).served;
    if (first_fit_ && was_served && !held.served) first_fit_ = Error{held.describe(key)};
  }
  first.set_catalog(source.catalog());
  adopt(source.standing());
  use(store);
}

api::HeldObjects ObjectDriver::recall_held_back() const {
  return recall_document(keeper_, api::kHeldBackDocument, api::read_held_back,
                         "objects that are held back have no earlier versions");
}

void ObjectDriver::adopt(api::Standing standing) {
  if (*standing.held_back != *standing_.held_back) {
    keeper_.keep_document(api::kHeldBackDocument,
                          [held = standing.held_back] { return api::write_held_back(*held); });
  }
  standing_ = std::move(standing);
}

void ObjectDriver::use(store::RevisionStore& store) {
  store_->watch({});
  store_ = &store;
  store.watch([this] {
    has_news_ = true;
    start_next();
  });
  wake_.start(0s);
}

void ObjectDriver::pause(Task done) {
  is_paused_ = true;
  on_paused_ = std::move(done);
  start_next();
}

void ObjectDriver::resume() {
  is_paused_ = false;
  on_paused_ = {};
  start_next();
}

void ObjectDriver::retire() {
  is_retired_ = true;
  on_paused_ = {};
  for (Pending& pending : std::exchange(waiting_, {})) submit({}, std::move(pending.done));
}

admin::ObjectBackend::Served ObjectDriver::served() const {
  const config::Configuration& current = reloader_.current();
  return {current.catalog, current.settings.geo_rules, standing_};
}

void ObjectDriver::describe(admin::ServerView& view) const {
  constexpr size_t kMostShown = 20;
  view.api_source = api::kSource;
  view.revision = standing_.objects.revision;
  view.held_back = standing_.describe_held_back(kMostShown);
  view.held_back_count = standing_.held_back->size();
}

void ObjectDriver::submit(api::Write write, OnOutcome done) {
  if (is_retired_) return done(unavailable(Error{"gslbd has just been replaced; try again"}));
  waiting_.push_back({std::move(write), std::move(done), steady_now() + kWritePatience});
  start_next();
}

void ObjectDriver::list_revisions(store::RevisionQuery query, store::RevisionStore::OnList done) {
  Task list = [this, query, done = std::move(done)] {
    store_->list(query, [this, done](auto page) {
      if (!is_stopped_) done(std::move(page));
    });
  };
  // Whoever has just reloaded expects to see that.
  const bool must_wait = !unnumbered_.empty() && number_at_ <= steady_now();
  must_wait ? waiting_lists_.push_back(std::move(list)) : list();
}

bool ObjectDriver::is_behind() const {
  return has_news_ || store_->objects().revision != standing_.objects.revision ||
         standing_.next_ramp_step() <= wall_now();
}

// A turn of writes takes in the news too, unless it fails.
void ObjectDriver::start_next() {
  if (is_busy_ || is_stopped_) return;
  const Time now = steady_now();
  const bool has_reloads = !unnumbered_.empty() && number_at_ <= now;
  if (is_paused_ && !has_reloads) {
    store_->end_turn();
    if (on_paused_) std::exchange(on_paused_, {})();
    return;
  }
  is_busy_ = true;
  if (has_reloads) return commit_reloads();
  if (is_behind() && follow_at_ <= now && (waiting_.empty() || last_turn_failed_)) {
    has_news_ = false;
    return take_turn(std::make_shared<Turn>(Turn{{store_->objects()}}));
  }
  if (!waiting_.empty()) return begin_writes();

  is_busy_ = false;
  const Time step = standing_.next_ramp_step();
  if (is_behind() || !unnumbered_.empty()) {
    wake_.start(kStoreRetryPause);
  } else if (step != kNever) {
    wake_.start(std::clamp<Duration>(step - wall_now(), 1ms, kLongestRampSleep));
  }
}

void ObjectDriver::rest() {
  is_busy_ = false;
  start_next();
}

void ObjectDriver::begin_writes() {
  const auto turn = std::make_shared<Turn>();
  store::PastQuery query;
  while (!waiting_.empty() && turn->writes.size() < kMostWritesInTurn) {
    // The way back is from what is stored, so nothing may come before a rollback in its turn.
    const api::Write& write = waiting_.front().write;
    if (write.back_to && !turn->writes.empty()) break;
    if (write.back_to) query.back_to = write.back_to;
    if (!write.retry_key.empty()) query.retry_keys.push_back(write.retry_key);
    turn->writes.push_back(std::move(waiting_.front()));
    waiting_.pop_front();
  }
  store_->read(std::move(query), [this, turn](Result<store::StoredObjects> stored) {
    if (is_stopped_) return;
    if (!stored) return finish(*turn, stored.error());
    turn->stored = *std::move(stored);
    take_turn(turn);
  });
}

void ObjectDriver::take_turn(const std::shared_ptr<Turn>& turn) {
  reloader_.transact({.make = [this, turn](Reloader::Candidate& next) { make(*turn, next); },
                      .commit = std::bind_front(&ObjectDriver::consult_guard, this, turn),
                      .done = [this, turn](const Status& applied) { finish(*turn, applied); }});
}

// On the thread pool.
void ObjectDriver::make(Turn& turn, Reloader::Candidate& next) const {
  api::Source source(next.settings, next.catalog, standing_, wall_now());
  source.follow(turn.stored.objects, next.diagnostics);
  for (const Pending& pending : turn.writes) {
    turn.outcomes.push_back(source.decide(pending.write, turn.stored));
  }
  next.catalog = source.catalog();
  turn.standing = source.standing();
  if (guard_) rehearse(turn, next.settings);
}

void ObjectDriver::rehearse(Turn& turn, const config::Settings& settings) const {
  const Time give_up_at = steady_now() + kLongestRehearsals;
  for (size_t index = 0; index < turn.writes.size(); ++index) {
    const api::Accepted* accepted = change_in(turn.outcomes[index]);
    if (!turn.writes[index].write.dry_run || accepted == nullptr) continue;
    if (steady_now() > give_up_at) {
      turn.outcomes[index] =
          unavailable(Error{"other dry runs are waiting for look-ups; try again"});
      continue;
    }
    Diagnostics unlogged;
    Reloader::Candidate rehearsal{Reloader::Scope::kChanges, *accepted->before, settings,
                                  accepted->after, unlogged};
    look_up_(rehearsal);
    turn.rehearsed[index] = std::move(rehearsal.catalog);
  }
}

void ObjectDriver::consult_guard(const std::shared_ptr<Turn>& turn,
                                 const std::shared_ptr<const query::Catalog>& prepared,
                                 const Reloader::Staged& proceed) {
  const auto count_verdict = [this, turn, proceed] {
    if (--turn->verdicts_due == 0 && !is_stopped_) commit(turn, proceed);
  };
  turn->verdicts_due = 1;
  for (size_t index = 0; guard_ && index < turn->writes.size(); ++index) {
    const api::Write& write = turn->writes[index].write;
    api::Accepted* accepted = change_in(turn->outcomes[index]);
    if (accepted == nullptr) continue;
    ++turn->verdicts_due;
    guard_({.before = accepted->before,
            .after = accepted->after,
            .prepared = write.dry_run ? turn->rehearsed.at(index) : prepared,
            .settings = reloader_.current().settings,
            .prunes = write.prunes},
           [turn, index, count_verdict](std::vector<std::string> objections) {
             if (!objections.empty()) object_to(*turn, index, std::move(objections));
             count_verdict();
           });
  }
  count_verdict();
}

void ObjectDriver::object_to(Turn& turn, size_t index, std::vector<std::string> objections) {
  const api::Write& write = turn.writes[index].write;
  if (write.force) return note_overridden(objections, change_in(turn.outcomes[index])->revision);
  std::string message = objections.front();
  turn.outcomes[index] =
      api::Refusal{api::Refusal::Cause::kObjected, std::move(message), std::move(objections)};
  turn.must_redo = turn.must_redo || !write.dry_run;
}

void ObjectDriver::commit(const std::shared_ptr<Turn>& turn, const Reloader::Staged& proceed) {
  if (turn->must_redo) return proceed(Error{"other writes keep being refused; try again"});
  std::vector<store::Revision> revisions;
  for (size_t index = 0; index < turn->writes.size(); ++index) {
    api::Accepted* accepted = change_in(turn->outcomes[index]);
    if (accepted == nullptr || turn->writes[index].write.dry_run) continue;
    stamp(accepted->revision);
    revisions.push_back(accepted->revision);
  }
  if (revisions.empty()) return proceed({});
  store_->commit(std::move(revisions), [this, turn, proceed](const Result<store::Commit>& commit) {
    if (is_stopped_) return;
    if (!commit) return proceed(commit.error());
    turn->is_committed = *commit == store::Commit::kDone;
    turn->must_redo = !turn->is_committed;
    proceed(turn->is_committed ? Status() : Error{"other writes keep coming first; try again"});
  });
}

void ObjectDriver::stamp(store::Revision& revision) const {
  constexpr size_t kIdBytes = 8;
  revision.id = store::random_hex(kIdBytes);
  revision.node = node_;
}

void ObjectDriver::finish(Turn& turn, const Status& applied) {
  last_turn_failed_ = !applied;
  if (applied) {
    adopt(std::move(turn.standing));
    // So that the two go on sharing their memory, and what differs is quickly found.
    if (turn.is_committed && store_->objects().revision == standing_.objects.revision) {
      standing_.objects = store_->objects();
    }
  } else if (turn.writes.empty()) {
    log_error("cannot serve revision {}: {}", turn.stored.objects.revision,
              applied.error().message);
    has_news_ = true;
    follow_at_ = steady_now() + kStoreRetryPause;
  }
  std::vector<Pending> again;
  for (size_t index = 0; index < turn.writes.size(); ++index) {
    if (!answer(turn, index, applied)) again.push_back(std::move(turn.writes[index]));
  }
  if (again.empty() && !turn.writes.empty()) store_->end_turn();
  waiting_.insert(waiting_.begin(), std::move_iterator(again.begin()),
                  std::move_iterator(again.end()));
  rest();
}

// False if the write is to be decided again.
bool ObjectDriver::answer(Turn& turn, size_t index, const Status& applied) {
  const Pending& pending = turn.writes[index];
  api::Outcome* outcome = index < turn.outcomes.size() ? &turn.outcomes[index] : nullptr;
  const api::Accepted* made =
      turn.is_committed && !pending.write.dry_run ? change_in(*outcome) : nullptr;
  if (made != nullptr) reporter_.report(made->revision, steady_now());

  const auto* refusal = std::get_if<api::Refusal>(outcome);
  if (applied || (refusal != nullptr && refusal->cause == api::Refusal::Cause::kObjected)) {
    pending.done(std::move(*outcome));
  } else if (made != nullptr) {
    pending.done(unavailable(failure("revision {} is stored, but this node cannot serve it yet: {}",
                                     made->revision.number, applied.error().message)));
  } else if (turn.must_redo && steady_now() < pending.give_up_at) {
    return false;
  } else {
    pending.done(unavailable(applied.error()));
  }
  return true;
}

// On the thread pool.
void ObjectDriver::refit(Reloader::Candidate& next) {
  const config::Configuration& previous = reloader_.current();
  api::Source source(next.settings, next.catalog, standing_, wall_now());
  source.refit(previous, *next.loaded, next.diagnostics);
  next.catalog = source.catalog();
  refitted_ = source.standing();
  // Without the API nobody could ask for them.
  const bool keeps_revisions = next.settings.admin || next.settings.fleet;
  reloaded_ = keeps_revisions && next.diagnostics.error_count() == 0
                  ? api::reload_revision(previous, next.settings, *next.catalog)
                  : std::nullopt;
}

void ObjectDriver::adopt_refit() {
  adopt(std::exchange(refitted_, {}));
  wake_.start(0s);
}

void ObjectDriver::note_reload(const std::string& actor, bool forced,
                               const std::vector<std::string>& objections) {
  if (!reloaded_) return;
  store::Revision revision = *std::exchange(reloaded_, std::nullopt);
  stamp(revision);
  revision.at = wall_now();
  revision.actor = actor;
  revision.forced = forced;
  note_overridden(objections, revision);
  if (unnumbered_.size() == kMostUnnumberedReloads) {
    return log_warning("this reload will have no revision, since none can be stored");
  }
  unnumbered_.push_back(std::move(revision));
  number_at_ = {};
  start_next();
}

// A reload is its own retry key, since a commit that fails may have been made.
void ObjectDriver::commit_reloads() {
  const auto end = [this](const Result<store::Commit>& commit) {
    if (is_stopped_) return;
    if (!commit || *commit == store::Commit::kDone) store_->end_turn();
    if (!commit) number_at_ = steady_now() + kStoreRetryPause;
    if (commit && *commit == store::Commit::kDone) unnumbered_.pop_front();
    if (!commit || unnumbered_.empty()) {
      for (const Task& list : std::exchange(waiting_lists_, {})) list();
    }
    rest();
  };
  const std::string key = "reload " + unnumbered_.front().id;
  store_->read({.retry_keys = {key}}, [this, key, end](const Result<store::StoredObjects>& stored) {
    if (!stored) return end(stored.error());
    if (is_stopped_ || stored->retried.contains(key)) return end(store::Commit::kDone);
    store::Revision revision = unnumbered_.front();
    revision.number = stored->objects.revision + 1;
    revision.retry_key = key;
    store_->commit({std::move(revision)}, end);
  });
}

}  // namespace gslb::daemon
