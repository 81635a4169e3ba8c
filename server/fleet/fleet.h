#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "server/fleet/check_relay.h"
#include "server/fleet/coordinator.h"
#include "server/fleet/etcd_drain_store.h"
#include "server/fleet/etcd_revision_store.h"
#include "server/fleet/etcd_session.h"
#include "server/fleet/key_mirror.h"

namespace gslb::fleet {

// This nameserver's part in a fleet, on the control loop. Answers never wait for it: all that it
// does is to send the Engine events.
class Fleet : Pinned {
 public:
  // None runs before the constructor has returned, or within any call but follow_clock_step().
  struct Callbacks {
    std::function<void(steering::Event)> on_event;
    // The Engine has the fleet's state, or must start without it. Called once.
    Task on_ready;
    // notify_keys() may have changed.
    Task on_keys;
    // Whether the Engine's model has all that was written up to that revision.
    std::function<bool(store::RevisionNumber)> serves_all_of;
  };

  // What is passed by reference must outlive it. `disk` is where it keeps the fleet's objects.
  Fleet(Loop& loop, const Settings& settings, const steering::Engine& engine,
        store::StateKeeper& keeper, store::LocalRevisionStore& disk, probes::PushedChecks& checks,
        Callbacks callbacks);
  ~Fleet();

  // With the result of every event that the Engine handles, whoever sent it.
  void note(const steering::Actions& actions);
  // As soon as the Engine has one.
  void note_new_model();
  // At the start, and whenever the files have been read.
  void describe(std::shared_ptr<const query::Catalog> catalog, WrittenParts written);
  void note_latency_map(std::optional<MapStamp> stamp);
  // A report that was pushed to this node.
  void share(const std::string& region, probes::LoadReport pushed);
  // The same for a push check, whose report is already among the PushedChecks.
  void share_check(const std::string& name);
  void claim(steering::HoldClaims holds);
  // The wall clock has been stepped.
  void follow_clock_step();
  // While another process takes this node's place, the two must not contend for its vote.
  void set_silent(bool silent);

  // Null while this node is alone.
  [[nodiscard]] const KeyMirror* notify_keys() const {
    return coordinator_.alone() ? nullptr : &notify_keys_;
  }
  // Only the keys show whether it was made.
  void try_commit(const EtcdTransaction& transaction);

  [[nodiscard]] const std::string& node() const { return node_; }
  store::DrainStore& drain_store() { return drain_store_; }
  EtcdRevisionStore& revision_store() { return revision_store_; }
  [[nodiscard]] steering::HoldVotes hold_votes() const;
  [[nodiscard]] View view() const;

 private:
  void join(std::span<const EtcdEntry> listing);
  void follow(std::span<const EtcdEntry> changes);
  void advance();
  void schedule();
  void write();
  void announce_standing();
  [[nodiscard]] std::string describe_solitude() const;
  void become_ready();
  void take_fingerprint();

  Loop& loop_;
  const std::string node_;
  store::StateKeeper& keeper_;
  Callbacks callbacks_;
  Coordinator coordinator_;
  FleetClocks clocks_;
  CheckRelay check_relay_;
  KeyMirror notify_keys_{kNotifyKeys};
  EtcdSession etcd_;
  EtcdDrainStore drain_store_;
  EtcdRevisionStore revision_store_;
  Timer deadline_;
  Timer start_limit_;

  bool ready_ = false;
  bool writing_ = false;
  bool silent_ = false;
  std::optional<bool> announced_alone_;
  // For the latest catalog, until it is begun. Reloads may come faster than fingerprints.
  std::function<Fingerprint()> to_fingerprint_;
  bool fingerprinting_ = false;
  bool closing_ = false;
};

}  // namespace gslb::fleet
