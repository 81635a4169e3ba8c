#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "server/daemon/reloader.h"
#include "server/sources/kubernetes/discovery.h"
#include "server/sources/kubernetes/watcher.h"
#include "server/store/state_keeper.h"

namespace gslb::daemon {

// Has what the clusters' watches bring served and stored, a turn of the Reloader at a time.
class KubernetesDriver : Pinned {
 public:
  using Probed = std::function<steering::State()>;

  // Puts the stored lists' services in `first`, and waits briefly for the clusters that have none.
  // Neither `reloader` nor `probed` is used before the loop runs.
  KubernetesDriver(Loop& loop, store::StateKeeper& keeper, Reloader& reloader,
                   config::Configuration& first, Probed probed);

  // For a reload of everything, on the thread pool.
  void refit(Reloader::Candidate& next);
  // Call with each configuration that is put to work.
  void follow(const config::Configuration& configuration, Reloader::Scope scope);
  void release_retained();

  // Stores the lists now, if they have changed.
  void remember();
  // Nothing is watched or submitted afterwards.
  void stop();

  [[nodiscard]] const std::shared_ptr<const kubernetes::Discovery>& discovery() const {
    return discovery_;
  }

 private:
  struct Turn;

  [[nodiscard]] kubernetes::Inventories recall() const;
  [[nodiscard]] bool is_affected_by(const query::Catalog& next) const;
  void take_turn_within(Duration delay);
  void take_turn();
  void finish(Turn& turn, const Status& applied);
  void adopt(std::shared_ptr<const kubernetes::Discovery> next);

  store::StateKeeper& keeper_;
  Reloader& reloader_;
  Probed probed_;
  // It changes only in the Reloader's turns.
  std::shared_ptr<const kubernetes::Discovery> discovery_;
  std::shared_ptr<const kubernetes::Discovery> refitted_;  // What the reload in hand would leave.
  std::shared_ptr<const query::Catalog> catalog_;          // Null without clusters.

  // For the next turn.
  std::vector<kubernetes::Update> updates_;
  bool is_outdated_ = false;
  bool should_release_ = false;

  Timer turn_timer_;
  Time turn_due_ = kNever;
  Time turn_ended_at_;
  bool is_in_turn_ = false;
  bool is_own_change_ = false;  // The catalog about to be followed is our turn's.
  bool is_stopped_ = false;

  Timer remember_timer_;
  uint64_t remembered_edition_ = 0;
  Time remembered_at_;

  Inbox inbox_;
  kubernetes::Watcher watcher_;  // Last, since its thread posts to the inbox.
};

}  // namespace gslb::daemon
