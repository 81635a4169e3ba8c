#include "server/daemon/reloader.h"

#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "server/guards/holding_back.h"
#include "server/steering/staged_change.h"

namespace gslb::daemon {

namespace {

// Workers and reports hold what a change has replaced for a moment longer than the Reloader does.
constexpr Duration kLastReleaseAfter = 1s;

// An upper estimate of what routes, counters and probes take for the services that have changed.
size_t bytes_to_adopt(const model::Model& before, const model::Model& after) {
  constexpr size_t kBytesPerObject = 512;
  constexpr size_t kBytesPerProbe = 4096;
  constexpr size_t kMostProbes = 100'000;  // Larger models share theirs.
  size_t objects = 0;
  size_t probes = 0;
  after.services.for_each_change(
      before.services,
      [&](const model::Service* /*was*/, const model::Service* is) { objects += is != nullptr; });
  after.pools.for_each_change(before.pools, [&](const model::Pool* /*was*/, const model::Pool* is) {
    if (is == nullptr) return;
    objects += is->endpoints.size();
    probes += steering::list_members(*is).size();
  });
  return objects * kBytesPerObject + std::min(probes, kMostProbes) * kBytesPerProbe;
}

}  // namespace

struct Reloader::Batch {
  [[nodiscard]] std::shared_ptr<const model::Model> next_model() const { return next->model; }
  void fail(const Error& error) {
    next = nullptr;
    status = error;
    for (Diagnostics& outcome : outcomes) outcome.error({}, error.message);
  }

  std::optional<Transaction> transaction;  // In place of any changes.
  Status status;
  std::vector<Change> changes;
  std::vector<Diagnostics> outcomes;           // One for each change.
  std::shared_ptr<const query::Catalog> next;  // Null if nothing is to change.
  Diagnostics warnings;                        // Of them all together.
};

struct Reloader::Load {
  [[nodiscard]] std::shared_ptr<const model::Model> next_model() const {
    return next->catalog->model;
  }
  void fail(const Error& error) {
    next.reset();
    diagnostics.error({previous->settings.path}, error.message + " while making it ready");
  }

  std::shared_ptr<const config::Configuration> previous;
  std::vector<Done> requests;
  Scope scope;
  bool force = false;
  Proviso proviso;
  config::Inputs inputs;
  std::optional<config::Configuration> next;
  std::shared_ptr<config::Configuration> refused;  // To be freed off the loop.
  Diagnostics diagnostics;
  guards::Reasons held;                 // The included files that have been objected to.
  std::vector<std::string> objections;  // To the whole.
};

Reloader::Reloader(Loop& loop, config::Configuration first, Prepare prepare, Stage stage,
                   Apply apply)
    : loop_(loop),
      prepare_(std::move(prepare)),
      stage_(std::move(stage)),
      apply_(std::move(apply)),
      current_(std::make_shared<config::Configuration>(std::move(first))),
      last_release_(loop, [this] { loop_.run_in_pool(release_free_memory, [] {}); }) {}

Reloader::~Reloader() {
  closing_ = true;
  last_release_.stop();
  loop_.finish_pool_work();
}

void Reloader::reload(Scope scope, Done done, bool force, Proviso proviso) {
  if (is_paused_) log_info("the reload waits for the outcome of a replacement");
  const bool is_due_anyway =
      !waiting_.empty() && waiting_scope_ == Scope::kEverything && !waiting_proviso_;
  if (scope == Scope::kEverything && !is_due_anyway) waiting_proviso_ = std::move(proviso);
  waiting_scope_ = waiting_.empty() ? scope : std::max(waiting_scope_, scope);
  waiting_force_ = waiting_force_ || force;
  // Whoever forces it is told first, and so is named in its revision.
  waiting_.insert(force ? waiting_.begin() : waiting_.end(), std::move(done));
  start_next();
}

void Reloader::change(Change change) {
  if (waiting_batches_.empty() || waiting_batches_.back()->transaction) {
    waiting_batches_.push_back(std::make_shared<Batch>());
  }
  waiting_batches_.back()->changes.push_back(std::move(change));
  start_next();
}

void Reloader::transact(Transaction transaction) {
  waiting_batches_.push_back(std::make_shared<Batch>(Batch{std::move(transaction)}));
  start_next();
}

void Reloader::pause(Task done) {
  is_paused_ = true;
  on_paused_ = std::move(done);
  start_next();
}

void Reloader::resume() {
  is_paused_ = false;
  on_paused_ = {};
  start_next();
}

template <typename Turn>
void Reloader::stage(const std::shared_ptr<Turn>& turn) {
  if (closing_ || !turn->next) return finish(*turn);
  stage_(turn->next_model(), [this, turn](const Status& staged) {
    if (!staged) turn->fail(staged.error());
    finish(*turn);
  });
}

void Reloader::commit(const std::shared_ptr<Batch>& batch) {
  if (closing_ || !batch->transaction || !batch->status) return stage(batch);
  batch->transaction->commit(batch->next ? batch->next : current_->catalog,
                             [this, batch](const Status& agreed) {
                               if (!agreed) batch->fail(agreed.error());
                               stage(batch);
                             });
}

void Reloader::start_next() {
  if (busy_ || closing_) return;
  if (on_paused_) return std::exchange(on_paused_, {})();
  if (is_paused_ || (waiting_.empty() && waiting_batches_.empty())) return;
  busy_ = true;
  reloaded_last_ = waiting_batches_.empty() || (!waiting_.empty() && !reloaded_last_);
  if (!reloaded_last_) {
    const auto batch = waiting_batches_.front();
    waiting_batches_.pop_front();
    batch->outcomes.resize(batch->changes.size());
    return loop_.run_in_pool([this, batch] { make(*batch); }, [this, batch] { commit(batch); });
  }
  begin(std::make_shared<Load>(Load{current_, std::exchange(waiting_, {}), waiting_scope_,
                                    std::exchange(waiting_force_, false),
                                    std::exchange(waiting_proviso_, nullptr)}));
}

void Reloader::begin(const std::shared_ptr<Load>& load) {
  loop_.run_in_pool([this, load] { run_in_heap(next_heap_, [&] { read(*load); }); },
                    [this, load] { review(load); });
}

void Reloader::review(const std::shared_ptr<Load>& load) {
  if (closing_ || !review_ || !load->next || load->scope != Scope::kEverything) return stage(load);
  review_(*load->previous, *load->next, [this, load](const guards::Objections& objections) {
    if (!load->force && guards::hold_back_objected(objections, *load->previous->files,
                                                   *load->next->files, load->held)) {
      return begin(load);
    }
    load->objections = guards::messages_of(objections);
    for (const std::string& objection : load->objections) {
      if (load->force) {
        load->diagnostics.warning({}, "forced: " + objection);
      } else {
        load->diagnostics.error({}, objection);
      }
    }
    if (load->diagnostics.error_count() > 0) {
      load->refused =
          std::make_shared<config::Configuration>(*std::exchange(load->next, std::nullopt));
    }
    stage(load);
  });
}

// On the thread pool.
void Reloader::read(Load& load) const {
  const config::Configuration& previous = *load.previous;
  load.next = load.scope == Scope::kEverything
                  ? guards::load_holding_back(previous.settings.path, *previous.files, &previous,
                                              load.held, load.diagnostics, &load.inputs)
                  : config::reload_geo_databases(previous, load.diagnostics);
  if (const Status whole = load.proviso ? load.proviso(load.inputs) : Status(); !whole) {
    load.inputs.were_changing = true;
    load.next.reset();
    load.diagnostics = {};
    load.diagnostics.error({}, whole.error().message);
  }
  if (!load.next) return;
  const auto make_ready = [&] {
    Candidate candidate{load.scope,         *previous.catalog, load.next->settings,
                        load.next->catalog, load.diagnostics,  &*load.next};
    prepare(candidate);
    load.next->set_catalog(std::move(candidate.catalog));
  };
  if (const Status fitted = within_memory(make_ready); !fitted) load.fail(fitted.error());
  if (load.diagnostics.error_count() > 0) load.next.reset();
}

// On the thread pool.
void Reloader::make(Batch& batch) const {
  const Status fitted = within_memory([&] {
    Candidate candidate{Scope::kChanges, *current_->catalog, current_->settings, current_->catalog,
                        batch.warnings};
    if (batch.transaction) batch.transaction->make(candidate);
    for (size_t index = 0; index < batch.changes.size(); ++index) {
      model::ChangeSet changes = batch.changes[index].make(*candidate.catalog);
      if (changes.empty()) continue;
      auto changed =
          query::apply_changes(*candidate.catalog, std::move(changes), batch.outcomes[index]);
      if (changed) candidate.catalog = std::move(changed);
    }
    if (candidate.catalog == current_->catalog) return;
    prepare(candidate);
    batch.next = std::move(candidate.catalog);
  });
  if (!fitted) batch.fail(fitted.error());
}

void Reloader::prepare(Candidate& candidate) const {
  prepare_(candidate);
  // The control loop cannot turn back halfway, so what it will need must be there beforehand.
  ::operator delete(
      ::operator new(bytes_to_adopt(*candidate.before.model, *candidate.catalog->model)));
}

void Reloader::finish(Batch& batch) {
  if (closing_) return;
  if (batch.next) {
    std::shared_ptr<const query::Catalog> previous = current_->catalog;
    current_->set_catalog(std::move(batch.next));
    apply_(*current_, Scope::kChanges, batch.warnings);
    tidy_up_after(*previous->model);
    loop_.run_in_pool([previous = std::move(previous)]() mutable { previous.reset(); }, [] {});
  }
  if (batch.status) log_diagnostics(batch.warnings);
  if (batch.transaction) batch.transaction->done(batch.status);
  for (size_t index = 0; index < batch.changes.size(); ++index) {
    batch.changes[index].done(batch.outcomes[index]);
  }
  busy_ = false;
  start_next();
}

void Reloader::finish(Load& load) {
  if (closing_) return;
  if (load.next) {
    current_ = std::make_shared<config::Configuration>(std::move(*load.next));
    apply_(*current_, load.scope, load.diagnostics);
    tidy_up_after(*load.previous->catalog->model);
  }
  record_.add(load.next.has_value(), load.diagnostics, steady_now());
  if (load.next || load.refused) record_.note_guards(load.force, load.objections);
  if (load.next && load.scope == Scope::kEverything) {
    for (const auto& [key, why] : current_->files->held_back)
      record_.last->held_back.push_back(why);
  }
  if (load.scope == Scope::kEverything) {
    inputs_ = current_->settings.reload_on_change ? std::move(load.inputs) : config::Inputs();
  }
  log_outcome(load);
  for (const Done& done : load.requests) done(*record_.last);
  if (load.scope == Scope::kEverything) rejection_ = load.next ? std::nullopt : record_.last;
  // New geo databases do not mend a configuration that was rejected.
  if (load.next && rejection_) record_.last = rejection_;
  loop_.run_in_pool(
      [previous = std::move(load.previous), refused = std::move(load.refused)]() mutable {
        previous.reset();
        refused.reset();
        release_free_memory();
      },
      [] {});
  last_release_.start(kLastReleaseAfter);
  busy_ = false;
  start_next();
}

void Reloader::tidy_up_after(const model::Model& previous) {
  if (!steering::StagedChange::is_large(previous, *current_->catalog->model)) return;
  next_heap_ = other_than(next_heap_);
  last_release_.start(kLastReleaseAfter);
}

void Reloader::log_outcome(const Load& load) const {
  log_diagnostics(load.diagnostics);
  if (load.next) {
    log_info("reloaded as generation {}: {}", record_.generation, config::describe(*current_));
  } else {
    log_error("reload rejected ({}); still serving generation {}",
              counted(load.diagnostics.error_count(), "error"), record_.generation);
  }
}

void log_diagnostics(const Diagnostics& diagnostics) {
  for (const Diagnostic& entry : diagnostics.entries()) {
    log_line(entry.severity == Severity::kError ? LogLevel::kError : LogLevel::kWarning,
             admin::without_severity(entry));
  }
}

}  // namespace gslb::daemon
