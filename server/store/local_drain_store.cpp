#include "server/store/local_drain_store.h"

#include <algorithm>

namespace gslb::store {

LocalDrainStore::LocalDrainStore(StateKeeper& keeper, OnDrains on_drains)
    : keeper_(keeper), on_drains_(std::move(on_drains)), drains_(keeper.stored_drains()) {
  timeline_.place(drains_);
}

void LocalDrainStore::read(Reach reach, const std::string& key, OnRead done) {
  if (!keeper_.is_open()) {
    keeper_.open(
        [this, reach, key, done = std::move(done)](Result<std::vector<steering::Drain>> stored) {
          if (!stored) return done(stored.error());
          adopt(*std::move(stored));
          read(reach, key, done);
        });
    return;
  }
  keeper_.find_receipt(key, [this, done = std::move(done)](Result<std::optional<Receipt>> found) {
    if (!found) return done(found.error());
    done(StoredDrains{.drains = timeline_.place(drains_), .receipt = *std::move(found)});
  });
}

// No change is ever outdated here: they come one at a time, and nobody else writes the store.
void LocalDrainStore::commit(DrainChange change, OnCommit done) {
  std::vector<steering::Drain> next = drains_;
  for (const steering::Drain& lifted : change.removed) {
    std::erase_if(next, [&](const steering::Drain& drain) { return drain.id == lifted.id; });
  }
  for (const steering::Drain& added : change.added) next.push_back(on_wall_clock(added));

  StoreWrite write{.now = steady_now(), .drains = next, .history = std::move(change.history)};
  if (change.receipt) write.receipts = {*change.receipt};
  keeper_.write(std::move(write), [this, next, done = std::move(done)](const Status& status) {
    if (!status) return done(status.error());
    adopt(next);
    done(Commit::kDone);
  });
}

void LocalDrainStore::adopt(std::vector<steering::Drain> drains) {
  drains_ = std::move(drains);
  on_drains_(timeline_.place(drains_));
}

}  // namespace gslb::store
