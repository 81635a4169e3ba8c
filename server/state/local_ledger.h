#pragma once

#include "server/state/drain_ledger.h"
#include "server/state/drain_timeline.h"
#include "server/state/state_keeper.h"

namespace gslb {

// The ledger of a nameserver that stands alone: its own store.
class LocalLedger : public DrainLedger, Pinned {
 public:
  // It begins with the drains that `keeper` recalled.
  LocalLedger(StateKeeper& keeper, OnDrains on_drains);

  // If the store has not been opened, this tries it again and takes up the drains that it holds.
  void read(Reach reach, const std::string& key, OnPage done) override;
  void commit(DrainChange change, OnCommit done) override;

  // Gives out the drains again, after the wall clock has been stepped.
  void follow_clock_step() { on_drains_(timeline_.place(drains_)); }

 private:
  void adopt(std::vector<Drain> drains);

  StateKeeper& keeper_;
  OnDrains on_drains_;
  std::vector<Drain> drains_;  // As they are stored.
  DrainTimeline timeline_;
};

}  // namespace gslb
