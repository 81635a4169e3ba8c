// In a cascade, a region that fails its probes for its load sheds all its clients, as guests of the
// others. This decides which endpoints that holds for, and which take the excess.

#include <algorithm>

#include "server/steering/choice.h"

namespace gslb::steering {

// Whether it, or all that lies in it, timed out as its region was swamped.
bool Choice::is_only_overloaded(const Candidate& candidate) const {
  if (candidate.nested == nullptr) {
    return candidate.limits && candidate.limits->timed_out_at >= gate(candidate).swamped_from;
  }
  return std::ranges::all_of(candidate.nested->pool(asked_.family).candidates,
                             [&](const Candidate& one) { return is_only_overloaded(one); });
}

// Whether it would be eligible but for that. A failover goes by health alone.
bool Choice::is_swamped(const Candidate& candidate) {
  if (!is_only_overloaded(candidate) || !best_->healthy()) return false;
  if (route_.policy == model::Policy::kFailover || pool_.is_exclusive) return false;
  std::optional<Standing> standing = standing_of(candidate);
  if (!standing || standing->condition != Condition::kDown) return false;
  standing->condition = Condition::kUp;
  return standing == best_;
}

bool Choice::any_is_swamped() {
  return std::ranges::any_of(pool_.candidates,
                             [&](const Candidate& one) { return is_swamped(one); });
}

double Choice::part_of_excess(const Candidate& candidate) {
  if (!eligible(candidate)) return 0;
  if (candidate.nested != nullptr) {
    return most_within(candidate, &Choice::part_of_excess) > 0 ? candidate.weight : 0;
  }
  return gate(candidate).takes_excess ? candidate.weight : 0;
}

// Of one that is swamped: whether the feeds show that traffic still reaches all of it.
bool Choice::receives_excess(const Candidate& candidate) const {
  if (candidate.nested == nullptr) return gate(candidate).takes_excess;
  return std::ranges::all_of(candidate.nested->pool(asked_.family).candidates,
                             [&](const Candidate& one) { return receives_excess(one); });
}

// Load sends nobody to a standby, but these requests would otherwise be lost.
const Candidate* Choice::standby_outlet() {
  if (best_->standby) return nullptr;
  Standing as_standby = *best_;
  as_standby.standby = true;
  return dice_.draw(pool_.candidates, [&](const Candidate& one) {
    return standing_of(one) == as_standby && keeps_client(one) ? one.weight : 0;
  });
}

// The excess would swamp any of them, and this one's capacity is the least to lose. Of two that are
// as small, it is the one that is lost already.
const Candidate* Choice::smallest_outlet(bool heeds_drains) {
  const auto may_take = [&](const Candidate& one) {
    return (eligible(one) || (is_swamped(one) && receives_excess(one))) &&
           (!heeds_drains || keeps_client(one));
  };
  const auto cost = [&](const Candidate& one) {
    return std::pair(gate(one).capacity, eligible(one));
  };
  const Candidate* smallest = nullptr;
  for (const Candidate& one : pool_.candidates) {
    if (may_take(one) && (smallest == nullptr || cost(one) < cost(*smallest))) smallest = &one;
  }
  if (smallest == nullptr) return nullptr;
  return dice_.draw(pool_.candidates, [&](const Candidate& one) {
    const bool is_its_peer = one.region == smallest->region && cost(one) == cost(*smallest);
    return is_its_peer && may_take(one) ? one.weight : 0;
  });
}

}  // namespace gslb::steering
