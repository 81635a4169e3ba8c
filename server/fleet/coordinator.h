#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "server/fleet/peers.h"
#include "server/fleet/target_subjects.h"
#include "server/steering/engine.h"

namespace gslb::fleet {

// Keeps one Engine in step with the fleet's votes and controllers: etcd's keys become events, and
// what the Engine does becomes writes. It does no I/O and reads no clock.
class Coordinator {
 public:
  // After this long without a word from etcd, a node goes by its own probes.
  static constexpr Duration kLongestSilence = 3s;
  // By then etcd has had time to elect a leader and to expire the leases of absent nodes.
  static constexpr Duration kProbation = 7s;

  // `engine` must outlive it.
  Coordinator(std::string node, const steering::Engine& engine, Time now);

  // What happens on this node.
  void note(const steering::Actions& actions);
  // As soon as the Engine has one.
  void note_new_model();
  void describe(Fingerprint configuration);
  void note_revision(store::RevisionNumber revision);
  void note_latency_map(std::optional<MapStamp> stamp);
  void share(const std::string& region, probes::LoadReport pushed);
  // Returns whether that is news.
  bool claim(steering::HoldClaims holds);

  // What comes from etcd; see EtcdSession::Callbacks.
  void join(std::span<const EtcdEntry> listing, LeaseId lease, Time now);
  void follow(std::span<const EtcdEntry> changes, Time now);
  void hear(Time now) { heard_at_ = now; }

  // Call it after any of the above, and at next_deadline(). The events are for the Engine.
  std::vector<steering::Event> advance(Time now);
  [[nodiscard]] Time next_deadline() const;
  // As many as fit in a transaction. If it fails they are not needed again, since a join follows.
  EtcdWrites take_writes();

  [[nodiscard]] bool alone() const { return alone_; }
  [[nodiscard]] steering::HoldVotes hold_votes() const;
  [[nodiscard]] View view(Time now) const;

 private:
  void follow_own_key(const EtcdEntry& entry, Time now);
  void follow_controller(const std::string& region, const EtcdEntry& entry, bool listed, Time now);
  void follow_report(const std::string& region, const EtcdEntry& entry, bool listed, Time now);
  void publish_controller(geo::RegionId id);
  [[nodiscard]] Time roster_due() const;
  void renew_roster();
  [[nodiscard]] Time self_due() const;
  void publish_self(Time now);
  [[nodiscard]] steering::VotesChanged take_new_tallies();

  const std::string node_;
  const steering::Engine& engine_;
  const Time started_at_;
  Peers peers_;
  std::vector<steering::Event> events_;
  EtcdWrites outbox_;

  LeaseId lease_ = 0;
  bool alone_ = true;
  Time joined_at_;
  std::optional<Time> heard_at_;
  std::optional<Time> namesake_seen_at_;

  Fingerprint configuration_;
  store::RevisionNumber revision_ = 0;
  std::optional<MapStamp> latency_map_;
  steering::HoldClaims holds_;
  TargetSubjects subjects_;
  std::string roster_name_;
  bool roster_is_offered_ = false;  // It is in etcd, or on its way there.
  Time roster_renewed_at_;
  bool self_outdated_ = true;
  bool has_changed_ = false;  // The model or the revision, which is news that can wait.
  Time published_at_;
  Time publish_from_;

  // Regions, by name.
  std::set<std::string> resting_;    // etcd's record says that its controller has nothing to do.
  std::set<std::string> following_;  // The Engine last heard from another node's controller.
  std::map<std::string, std::string> controller_records_;  // As etcd has them.
};

}  // namespace gslb::fleet
