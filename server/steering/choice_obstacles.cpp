// What keeps a candidate from taking a client, whatever the policy.

#include <algorithm>

#include "server/steering/choice.h"

namespace gslb::steering {
namespace {

constexpr uint64_t kDrainSalt = stable_hash("drain");

// Whether some leaf takes every client that no rule confines and no region has turned away.
bool takes_all_comers(const Table& table, const FamilyPool& pool) {
  return std::ranges::any_of(pool.candidates, [&](const Candidate& one) {
    if (one.limits || one.standing != pool.best || !one.standing.healthy()) return false;
    if (one.nested == nullptr) return table.regions[one.region].at_ease;
    return !one.nested->has_strict_rules && takes_all_comers(table, one.nested->pool(pool.family));
  });
}

}  // namespace

bool Choice::is_fenced() const noexcept {
  return where_.rules().fence != nullptr || (outer_ != nullptr && outer_->is_fenced());
}

bool Choice::has_strict_rule() noexcept {
  if (where_.rules().is_strict()) return true;
  return pool_.varies && std::ranges::any_of(pool_.candidates, [&](const Candidate& one) {
           return one.nested != nullptr && enter(one).has_strict_rule();
         });
}

// Every strict rule binds, but a rule at any one level opens a region that is only by rule.
bool Choice::may_use(geo::RegionId region) const {
  bool is_shut_out = false;
  bool is_let_in = false;
  for (const Choice* level = this; level != nullptr; level = level->outer_) {
    const model::MatchedRules& rules = level->where_.rules();
    if (rules.fence == nullptr) continue;
    const bool allows = rules.allows(region);
    if (!allows && rules.is_strict()) return false;
    (allows ? is_let_in : is_shut_out) = true;
  }
  return is_let_in || !is_shut_out;
}

// The subnets that it would draw, were all its peers up and its weight raised to give it that
// share. Those include the ones that its real weight draws, so the cap takes none of them away.
bool Choice::is_within_share(const Candidate& candidate) {
  const double share = candidate.max_share();
  if (share >= 1 || asked_.caps_lifted) return true;
  const Peers peers = route_.peers_of(candidate, asked_.family);
  const auto weight_of = [&](const Candidate& peer) {
    return &peer == &candidate || peer.standing.standby ? 0 : peer.weight;
  };
  double others = 0;
  for (const Candidate& peer : peers) others += weight_of(peer);
  if (others == 0) return dice_.falls_within(share, candidate.salt);
  return &candidate == dice_.draw(peers, [&](const Candidate& peer) {
    return &peer == &candidate ? others * share / (1 - share) : weight_of(peer);
  });
}

std::optional<Standing> Choice::standing_of(const Candidate& candidate) {
  const Route* nested = candidate.nested;
  if ((nested == nullptr && !may_use(candidate.region)) || !is_within_share(candidate)) {
    return std::nullopt;
  }
  if (nested == nullptr ||
      !(is_fenced() || nested->has_strict_rules || nested->pool(asked_.family).varies)) {
    return candidate.standing;
  }
  const std::optional<Standing> inner = enter(candidate).standing();
  if (!inner || pool_.is_exclusive) return inner ? std::optional(candidate.standing) : std::nullopt;
  return candidate.standing.around(*inner);
}

bool Choice::eligible(const Candidate& candidate) { return standing_of(candidate) == best_; }

Obstacle Choice::obstacle(const Candidate& candidate, bool weigh_load) {
  const std::optional<Standing> standing = standing_of(candidate);
  if (!standing) {
    const bool is_barred = candidate.nested == nullptr ? !may_use(candidate.region) : is_fenced();
    return is_barred ? Obstacle::kStrictRule : Obstacle::kMaxShare;
  }
  if (standing != best_ && !(pool_.standbys_cover && stands_in(candidate))) {
    if (!is_swamped(candidate)) return shortfall(*standing);
    if (!keeps_client(candidate)) return Obstacle::kPartialDrain;
    return weigh_load ? Obstacle::kLoad : Obstacle::kNone;
  }
  if (pool_.is_exclusive) return Obstacle::kNone;
  if (candidate.nested != nullptr) {
    const Obstacle least = enter(candidate).least_obstacle();
    return least == Obstacle::kLoad && !weigh_load ? Obstacle::kNone : least;
  }
  if (!keeps_client(candidate)) return Obstacle::kPartialDrain;
  // One salt for this and for load, so that the tighter of the two holds, and not their product.
  if (!dice_.falls_within(warmth(candidate), gate(candidate).salt)) return Obstacle::kSlowStart;
  return !weigh_load || admits(candidate) ? Obstacle::kNone : Obstacle::kLoad;
}

Obstacle Choice::least_obstacle() {
  // Asking each in turn could draw for some, and so narrow the scope for nothing.
  if (!shed_by_ && !is_fenced() && takes_all_comers(asked_.table, pool_)) return Obstacle::kNone;
  Obstacle least = Obstacle::kPartialDrain;
  for (const Candidate& candidate : pool_.candidates) {
    const Obstacle one = obstacle(candidate);
    if (one == Obstacle::kNone) return one;
    least = std::max(least, one);
  }
  return least;
}

Obstacle Choice::shortfall(Standing standing) const {
  if (standing.unresolved != best_->unresolved) return Obstacle::kUnresolved;
  if (standing.drained != best_->drained) return Obstacle::kDrained;
  const bool is_as_well = standing.condition == best_->condition;
  if (standing.held && (is_as_well || standing.condition == Condition::kUnprobed)) {
    return Obstacle::kHeld;
  }
  if (is_as_well) return Obstacle::kStandby;
  if (standing.condition == Condition::kUnprobed) return Obstacle::kUnprobed;
  return standing.condition == Condition::kEjected ? Obstacle::kEjected : Obstacle::kDown;
}

bool Choice::admits(const Candidate& leaf) {
  const uint64_t salt = gate(leaf).salt;
  const bool below_admit = dice_.falls_within(admit(leaf), salt);
  if (shed_by_) return below_admit && welcomes(leaf);
  return below_admit || (dice_.falls_within(door(leaf).kept_to[priority()], salt) &&
                         !dice_.falls_within(door(leaf).kept_from[priority()], salt));
}

// Whether it has room for this client, whom another has turned away.
bool Choice::welcomes(const Candidate& candidate) {
  return candidate.region == shed_by_ ||
         dice_.falls_within(door(candidate).guests, gate(candidate).salt);
}

bool Choice::keeps_client(const Candidate& candidate) {
  if (candidate.nested != nullptr)
    return enter(candidate).least_obstacle() != Obstacle::kPartialDrain;
  return dice_.falls_within(undrained(candidate), gate(candidate).salt ^ kDrainSalt);
}

// To the clients whom it turns away a partial drain is a whole one, so a standby takes them once
// none of the endpoints for which it stands by will.
bool Choice::stands_in(const Candidate& standby) {
  Standing as_standby = *best_;
  as_standby.standby = true;
  if (standing_of(standby) != as_standby) return false;
  const auto is_eligible = [&](const Candidate& one) { return eligible(one); };
  Peers covered = pool_.candidates;
  if (route_.policy == model::Policy::kNearest &&
      std::ranges::any_of(pool_.in_region(standby.region), is_eligible)) {
    covered = pool_.in_region(standby.region);
  }
  return std::ranges::none_of(
      covered, [&](const Candidate& one) { return eligible(one) && keeps_client(one); });
}

double Choice::most_within(const Candidate& branch, double (Choice::*share)(const Candidate&)) {
  Choice inner = enter(branch);
  double most = 0;
  for (const Candidate& candidate : inner.pool_.candidates) {
    if (inner.eligible(candidate)) most = std::max(most, (inner.*share)(candidate));
  }
  return most;
}

double Choice::undrained(const Candidate& candidate) {
  if (candidate.nested != nullptr) return most_within(candidate, &Choice::undrained);
  return best_->drained ? 1 : candidate.undrained_share(asked_.table.now);
}

double Choice::warmth(const Candidate& candidate) {
  if (candidate.nested != nullptr) return most_within(candidate, &Choice::warmth);
  const bool eases_in = candidate.limits && !gate(candidate).skips_slow_start;
  return eases_in ? candidate.limits->slow_start.at(asked_.table.now) : 1;
}

// With everything down, what the feeds last said means little, and answers keep their geography.
double Choice::admit(const Candidate& candidate) {
  if (candidate.nested != nullptr) return most_within(candidate, &Choice::admit);
  return all_down() ? 1 : door(candidate).admit[priority()];
}

double Choice::size_of(const Candidate& candidate) {
  const double size = route_.policy == model::Policy::kWeighted
                          ? candidate.weight
                          : gate(candidate).capacity * candidate.portion;
  return size * undrained(candidate);
}

}  // namespace gslb::steering
