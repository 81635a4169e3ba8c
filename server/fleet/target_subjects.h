#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "server/fleet/ballot.h"
#include "server/steering/health.h"

namespace gslb::fleet {

// `address` is an IP address in its standard form, or the name of an alias.
Subject subject_of(std::string_view pool, std::string_view region, std::string_view address);

// This node's targets, under the names by which a fleet votes on them.
//
// A target has a subject for each of its members, so that nodes agree however each of them probes
// it. If those are too many for a roster it has just one, after what is probed.
class TargetSubjects {
 public:
  TargetSubjects(const model::Model& model, const steering::Health& health);

  [[nodiscard]] const std::shared_ptr<const Roster>& roster() const { return roster_; }
  // In the order of the roster.
  [[nodiscard]] std::vector<steering::Vote> own_votes(const steering::Health& health) const;

  [[nodiscard]] std::optional<steering::TargetId> target_of(Subject subject) const;
  // By whichever of its subjects the most nodes know.
  [[nodiscard]] steering::Tally tally(steering::TargetId target, const Tallies& tallies) const;
  [[nodiscard]] std::vector<steering::TargetId> targets() const;

 private:
  std::shared_ptr<const Roster> roster_;
  std::vector<steering::TargetId> in_roster_order_;
  std::vector<std::pair<Subject, steering::TargetId>> by_subject_;  // Sorted.
  std::vector<std::pair<steering::TargetId, Subject>> by_target_;   // Sorted.
};

}  // namespace gslb::fleet
