#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "server/fleet/subject_index.h"

namespace gslb::fleet {

// This node's targets as subjects: the roster on which it votes, and the others' votes on each
// target. Following a change costs in proportion to the change.
class TargetSubjects {
 public:
  explicit TargetSubjects(size_t most_members = kLargestRoster) : naming_(most_members) {}

  // After every change of the model. `tallies` are the other nodes' votes.
  void follow(const model::Model& model, const steering::Health& health, const Tallies& tallies);
  // After the tally of that subject may have changed.
  void recount(Subject subject, const Tallies& tallies);

  // The targets that are new, or whose tallies may have changed, since the last call.
  std::vector<steering::TargetId> take_changes();
  // By whichever of its subjects the most nodes know. Where those differ, by what most of them say.
  [[nodiscard]] steering::Tally tally(steering::TargetId target) const;

  // It stays as it is, whatever subjects come and go, until it is renewed.
  [[nodiscard]] const std::shared_ptr<const Roster>& roster() const { return roster_; }
  [[nodiscard]] bool roster_is_outdated() const { return roster_is_outdated_; }
  // Whether it has lost a subject, which may be a target in use under another name.
  [[nodiscard]] bool roster_has_gaps() const { return roster_has_gaps_; }
  void renew_roster(const model::Model& model);
  // In the order of the roster, abstaining on the subjects that have gone.
  [[nodiscard]] std::vector<steering::Vote> own_votes(const steering::Health& health) const;

  [[nodiscard]] const SubjectIndex& index() const { return index_; }

 private:
  struct TargetTallies {
    std::vector<std::pair<steering::Tally, int>> subjects;  // How many of them have each tally.
    bool has_changed = false;
  };

  void count(const SubjectIndex::Entry& entry, int times);

  SubjectNaming naming_;
  SubjectIndex index_;
  std::vector<TargetTallies> by_target_;
  std::vector<steering::TargetId> changes_;
  std::shared_ptr<const Roster> roster_ = std::make_shared<const Roster>();
  bool roster_is_outdated_ = false;
  bool roster_has_gaps_ = false;
};

}  // namespace gslb::fleet
