#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "server/admin/objects/object_backend.h"
#include "server/admin/server_view.h"
#include "server/daemon/guard.h"
#include "server/daemon/reloader.h"
#include "server/daemon/revision_reporter.h"

namespace gslb::daemon {

// Keeps the catalog in step with a RevisionStore, and takes writes to both. The writes that wait
// together share a turn of the Reloader and one commit, and each has a revision of its own.
class ObjectDriver final : public admin::ObjectBackend, Pinned {
 public:
  // Adds the store's objects to `first`. What is passed by reference must outlive it, and
  // `reloader` is not used before the loop runs.
  ObjectDriver(Loop& loop, store::RevisionStore& store, store::StateKeeper& keeper,
               Reloader& reloader, config::Configuration& first);

  // In place of the store that it was made with, before the loop runs.
  void use(store::RevisionStore& store);
  // `look_up` gives a dry run the addresses of its new aliases.
  void guard_with(Guard guard, Reloader::Prepare look_up) {
    guard_ = std::move(guard);
    look_up_ = std::move(look_up);
  }
  // For when the Reloader is about to go, while others may still run the loop.
  void stop() { is_stopped_ = true; }
  // As the Reloader's, and ahead of it: a write that waited there would keep other nodes' waiting.
  void pause(Task done);
  void resume();
  // In place of resume(): the writes that wait, and any that follow, are turned away.
  void retire();

  void submit(api::Write write, OnOutcome done) override;
  void list_revisions(store::RevisionQuery query, store::RevisionStore::OnList done) override;
  [[nodiscard]] Served served() const override;
  [[nodiscard]] const api::Standing& standing() const { return standing_; }
  void describe(admin::ServerView& view) const;
  // Fails if this process began without something that the one before it served.
  [[nodiscard]] const Status& first_fit() const { return first_fit_; }

  // The three steps of a reload. The first is on the thread pool, and may add errors.
  void refit(Reloader::Candidate& next);
  void adopt_refit();
  void note_reload(const std::string& actor, bool forced = false,
                   const std::vector<std::string>& objections = {});

 private:
  struct Pending {
    api::Write write;
    OnOutcome done;
    Time give_up_at;
  };
  struct Turn;

  [[nodiscard]] api::HeldObjects recall_held_back() const;
  void adopt(api::Standing standing);
  void start_next();
  void begin_writes();
  void take_turn(const std::shared_ptr<Turn>& turn);
  void make(Turn& turn, Reloader::Candidate& next) const;
  void rehearse(Turn& turn, const config::Settings& settings) const;
  void consult_guard(const std::shared_ptr<Turn>& turn,
                     const std::shared_ptr<const query::Catalog>& prepared,
                     const Reloader::Staged& proceed);
  static void object_to(Turn& turn, size_t index, std::vector<std::string> objections);
  void commit(const std::shared_ptr<Turn>& turn, const Reloader::Staged& proceed);
  void finish(Turn& turn, const Status& applied);
  bool answer(Turn& turn, size_t index, const Status& applied);
  void commit_reloads();
  void stamp(store::Revision& revision) const;
  void rest();
  [[nodiscard]] bool is_behind() const;

  store::RevisionStore* store_;
  store::StateKeeper& keeper_;
  Reloader& reloader_;
  RevisionReporter reporter_;
  Guard guard_;
  Reloader::Prepare look_up_;
  const std::string node_;
  api::Standing standing_;  // It changes only in the Reloader's turns.
  Status first_fit_;
  std::deque<Pending> waiting_;
  bool has_news_ = false;
  bool last_turn_failed_ = false;
  Time follow_at_;
  bool is_busy_ = false;
  bool is_stopped_ = false;
  bool is_paused_ = false;
  bool is_retired_ = false;
  Task on_paused_;
  Timer wake_;

  // What the reload in hand would leave.
  api::Standing refitted_;
  std::optional<store::Revision> reloaded_;
  // Reloads wait here for their numbers, so that no store can hold one up.
  std::deque<store::Revision> unnumbered_;
  Time number_at_;
  std::vector<Task> waiting_lists_;
};

}  // namespace gslb::daemon
