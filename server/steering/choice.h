#pragma once

#include <optional>
#include <span>

#include "server/steering/client_location.h"
#include "server/steering/subnet_dice.h"
#include "server/steering/trace.h"

namespace gslb::steering {

// One query, as every level of its service's tree sees it.
struct Question {
  const Table& table;
  const geo::Atlas& atlas;
  Family family;
  const Client& client;
  bool caps_lifted = false;  // No max_share applies.
  // Of all the levels that have been consulted and left.
  uint8_t scope = 0;
  bool hashed = false;
};

// The leaves whose addresses go into one answer.
using Picks = FixedList<const Candidate*, limit::kAddresses>;

// The choice within one pool, in the order of precedence that docs/steering.md gives. A nested pool
// has one of its own, made whenever it is asked something, which always comes out the same.
class Choice {
 public:
  Choice(Question& question, const Route& route, const Choice* outer = nullptr) noexcept;
  Choice(const Choice&) = delete;
  Choice& operator=(const Choice&) = delete;
  // Adds what it has consulted to the question's scope.
  ~Choice();

  // The best that the client may use; nothing if it may use no endpoint at all.
  [[nodiscard]] std::optional<Standing> standing() const noexcept { return best_; }
  [[nodiscard]] bool is_fenced() const noexcept;
  // Whether one matches the client, here or in any pool below.
  [[nodiscard]] bool has_strict_rule() noexcept;

  // The client must have a standing.
  void pick(Picks& picks) noexcept;
  // Adds this level and those below it, and their steps. It calls pick() itself, if it `is_taken`.
  void explain(Trace& trace, bool is_taken, Obstacle from_above);

 private:
  // Those among which a client is placed by weight: a region's endpoints, or under the failover
  // policy a single one.
  using Peers = std::span<const Candidate>;

  // The policies.
  const Candidate& choose();
  const Candidate* by_weight();
  const Candidate* first_willing();
  const Candidate* spread_from(geo::RegionId refuser);
  const Candidate& least_bad();
  const Candidate& last_resort();
  void pick_more(const Candidate& first, Picks& picks);
  void give(const Candidate& candidate, Picks& picks);
  template <typename Take>
  void for_peers_in_order(Take take);
  const Candidate* draw_with(Obstacle wanted, Peers peers);
  void turn_away_from(const Candidate* home);
  bool could_be_first_choice(Peers peers);

  // Swamped regions.
  bool is_swamped(const Candidate& candidate);
  [[nodiscard]] bool is_only_overloaded(const Candidate& candidate) const;
  bool any_is_swamped();
  const Candidate* place_excess();
  double part_of_excess(const Candidate& candidate);
  [[nodiscard]] bool receives_excess(const Candidate& candidate) const;
  const Candidate* standby_outlet();
  const Candidate* smallest_outlet(bool heeds_drains);

  // Whether a candidate will take the client.
  std::optional<Standing> standing_of(const Candidate& candidate);
  bool eligible(const Candidate& candidate);
  Obstacle obstacle(const Candidate& candidate, bool weigh_load = true);
  Obstacle least_obstacle();
  [[nodiscard]] Obstacle shortfall(Standing standing) const;
  [[nodiscard]] bool may_use(geo::RegionId region) const;
  bool is_within_share(const Candidate& candidate);
  bool keeps_client(const Candidate& candidate);
  bool stands_in(const Candidate& standby);
  bool admits(const Candidate& leaf);
  bool welcomes(const Candidate& candidate);

  // Shares of clients. For a nested pool, each is the most that one of its leaves has.
  double undrained(const Candidate& candidate);
  double warmth(const Candidate& candidate);
  double admit(const Candidate& candidate);
  double most_within(const Candidate& branch, double (Choice::*share)(const Candidate&));
  double size_of(const Candidate& candidate);

  Choice enter(const Candidate& branch) { return {asked_, *branch.nested, this}; }
  void locate();
  [[nodiscard]] bool all_down() const { return best_->condition == Condition::kDown; }
  [[nodiscard]] const RegionGate& gate(const Candidate& candidate) const {
    return asked_.table.regions[candidate.region];
  }
  [[nodiscard]] const Door& door(const Candidate& candidate) const {
    return gate(candidate).doors[asked_.client.kind()];
  }
  [[nodiscard]] size_t priority() const { return static_cast<size_t>(route_.priority); }

  Question& asked_;
  const Route& route_;
  const FamilyPool& pool_;
  const Choice* outer_;
  ClientLocation where_;
  bool is_located_ = false;
  SubnetDice dice_;
  std::optional<Standing> best_;
  Method method_ = Method::kInOrder;
  const Candidate* chosen_ = nullptr;
  // The first here to have turned the client away for load alone, and the region of the first to
  // have done so here or above.
  const Candidate* home_ = nullptr;
  std::optional<geo::RegionId> shed_by_;
};

}  // namespace gslb::steering
