#include "server/steering/route.h"

#include <algorithm>

namespace gslb::steering {
namespace {

void add_leaves(const FamilyPool& pool, bool best_only, Leaves& leaves) {
  for (const Candidate& candidate : pool.candidates) {
    if (best_only && candidate.standing != pool.best) continue;
    if (candidate.nested == nullptr) {
      leaves.emplace_back(candidate);
    } else {
      add_leaves(candidate.nested->pool(pool.family), best_only, leaves);
    }
    if (best_only && pool.is_exclusive) return;
  }
}

}  // namespace

Leaves leaves_of(const Candidate& candidate, Family family) {
  return candidate.nested == nullptr ? Leaves{candidate} : candidate.nested->pool(family).leaves();
}

bool is_partly_drained(const Candidate& candidate, Family family) {
  if (candidate.nested != nullptr) {
    return std::ranges::any_of(
        candidate.nested->pool(family).candidates,
        [&](const Candidate& one) { return is_partly_drained(one, family); });
  }
  return candidate.limits && !candidate.standing.drained &&
         !(candidate.limits->drains.empty() && candidate.limits->undrains.empty());
}

Leaves FamilyPool::leaves() const {
  Leaves found;
  found.reserve(candidates.size());
  add_leaves(*this, /*best_only=*/false, found);
  return found;
}

Leaves FamilyPool::best_leaves() const {
  Leaves found;
  add_leaves(*this, /*best_only=*/true, found);
  return found;
}

}  // namespace gslb::steering
