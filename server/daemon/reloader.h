#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "base/diagnostics.h"
#include "base/loop.h"
#include "server/admin/reload_report.h"
#include "server/daemon/heaps.h"
#include "server/guards/objection.h"
#include "server/sources/config/configuration.h"
#include "server/sources/config/inputs.h"

namespace gslb::daemon {

// Holds the configuration being served, and changes it all or nothing: by reading files again, or
// as any other source asks. The two take turns on the thread pool, and each turn begins from what
// the last one left, so neither can undo the other.
class Reloader : Pinned {
 public:
  enum class Scope : uint8_t { kChanges, kGeoDatabases, kEverything };

  // A sound catalog on its way to being served.
  struct Candidate {
    Scope scope;
    const query::Catalog& before;
    const config::Settings& settings;
    std::shared_ptr<const query::Catalog> catalog;
    Diagnostics& diagnostics;
    const config::Configuration* loaded = nullptr;  // What the files gave, in a reload.
  };

  // What a source other than the files wants changed.
  struct Change {
    // Called on the thread pool, with the catalog as it stands when the change has its turn.
    std::function<model::ChangeSet(const query::Catalog&)> make;
    // Called on the loop. Unless there are errors, the change has been put to work.
    std::function<void(const Diagnostics&)> done;
  };

  // Readies a candidate, on the thread pool. It may add to the catalog, and add warnings. An
  // error rejects a reload.
  using Prepare = std::function<void(Candidate& candidate)>;
  // Begun on the loop after that: does elsewhere what Apply would take too long over, and calls
  // `done` on the loop. Unless it fails, Apply follows at once.
  using Staged = std::function<void(const Status&)>;
  using Stage = std::function<void(std::shared_ptr<const model::Model> model, Staged done)>;
  // Puts a new configuration to work, and may add warnings. After kChanges only its catalog is new.
  using Apply =
      std::function<void(const config::Configuration& next, Scope scope, Diagnostics& diagnostics)>;
  using Done = std::function<void(const admin::ReloadReport&)>;
  // Called on the thread pool with what a reload has read. Failing, it rejects that reload.
  using Proviso = std::function<Status(const config::Inputs&)>;
  // Begun on the loop for a reload of everything, between Prepare and Stage. It gives its
  // objections there, once, now or later.
  using OnObjections = std::function<void(const guards::Objections&)>;
  using Review = std::function<void(const config::Configuration& before,
                                    const config::Configuration& after, OnObjections verdict)>;

  // A change that has a turn to itself, and must be agreed to elsewhere before it is served.
  struct Transaction {
    // Called on the thread pool, to replace the candidate's catalog.
    std::function<void(Candidate&)> make;
    // Called on the loop with that catalog, made ready. Nothing moves until `proceed` is called.
    std::function<void(std::shared_ptr<const query::Catalog>, Staged proceed)> commit;
    // Called on the loop. Unless it failed, the change has been put to work.
    Staged done;
  };

  Reloader(Loop& loop, config::Configuration first, Prepare prepare, Stage stage, Apply apply);
  // Waits for a turn in progress, and discards it without calling back.
  ~Reloader();

  void review_with(Review reviewer) { review_ = std::move(reviewer); }

  // Requests that come during a load share the next one, which sees the files as they then are.
  // It overrides objections if any of them has `force`, and a proviso holds only if all have one.
  void reload(Scope scope, Done done, bool force = false, Proviso proviso = {});
  // Changes that wait together are made in order, each wholly or not at all, and signed once.
  void change(Change change);
  void transact(Transaction transaction);

  // No turn begins until resume(). Unless that comes first, it calls back once none is under way.
  void pause(Task done);
  void resume();

  [[nodiscard]] const config::Configuration& current() const { return *current_; }
  // Where a large change is to be built.
  [[nodiscard]] Heap next_heap() const { return next_heap_; }
  [[nodiscard]] const admin::ReloadRecord& record() const { return record_; }
  // Those of the latest reload of everything, while `reload_on_change` is set.
  [[nodiscard]] const config::Inputs& inputs() const { return inputs_; }

 private:
  struct Load;
  struct Batch;

  void start_next();
  void begin(const std::shared_ptr<Load>& load);
  void read(Load& load) const;
  void review(const std::shared_ptr<Load>& load);
  void make(Batch& batch) const;
  void prepare(Candidate& candidate) const;
  template <typename Turn>
  void stage(const std::shared_ptr<Turn>& turn);
  void commit(const std::shared_ptr<Batch>& batch);
  void finish(Load& load);
  void finish(Batch& batch);
  void tidy_up_after(const model::Model& previous);
  void log_outcome(const Load& load) const;

  Loop& loop_;
  Prepare prepare_;
  Stage stage_;
  Apply apply_;
  Review review_;
  std::shared_ptr<config::Configuration> current_;  // It changes only between turns.
  admin::ReloadRecord record_;
  std::optional<admin::ReloadReport> rejection_;  // If the latest reload of everything was one.
  std::vector<Done> waiting_;
  Scope waiting_scope_ = Scope::kGeoDatabases;  // The widest that is asked for.
  bool waiting_force_ = false;
  Proviso waiting_proviso_;
  config::Inputs inputs_;
  std::deque<std::shared_ptr<Batch>> waiting_batches_;
  bool reloaded_last_ = false;  // So that a stream of either kind cannot keep the other waiting.
  bool busy_ = false;
  bool closing_ = false;
  bool is_paused_ = false;
  Task on_paused_;
  Heap next_heap_ = Heap::kOwn;
  Timer last_release_;  // Of free memory to the system, after a large change.
};

void log_diagnostics(const Diagnostics& diagnostics);

}  // namespace gslb::daemon
