#include "server/steering/family_pool.h"

#include <algorithm>
#include <map>

namespace gslb::steering {
namespace {

// Orders the candidates by region, as first listed, and records where each region's begin.
void group_by_region(FamilyPool& pool, size_t region_count) {
  pool.sites.resize(region_count);
  uint16_t seen = 0;
  for (const Candidate& candidate : pool.candidates) {
    FamilyPool::Site& site = pool.sites[candidate.region];
    if (site.count++ == 0) site.first = seen++;
  }
  if (seen < pool.candidates.size()) {
    std::ranges::stable_sort(pool.candidates, {},
                             [&](const Candidate& one) { return pool.sites[one.region].first; });
  }
  for (auto position = static_cast<uint16_t>(pool.candidates.size()); position-- > 0;) {
    pool.sites[pool.candidates[position].region].first = position;
  }
}

// A standby beside active endpoints covers for them in its own region, before traffic moves away.
void promote_local_standbys(FamilyPool& pool) {
  std::map<geo::RegionId, Standing> best_active;
  for (const Candidate& candidate : pool.candidates) {
    if (candidate.standing.standby) continue;
    Standing& best = best_active.emplace(candidate.region, candidate.standing).first->second;
    best = std::min(best, candidate.standing);
  }
  for (Candidate& candidate : pool.candidates) {
    const auto active = best_active.find(candidate.region);
    if (active != best_active.end() && candidate.standing < active->second) {
      candidate.standing.standby = false;
    }
  }
}

void apportion(FamilyPool& pool) {
  std::map<std::pair<geo::RegionId, Standing>, double> totals;
  for (const Candidate& one : pool.candidates) totals[{one.region, one.standing}] += one.weight;
  for (Candidate& one : pool.candidates) {
    one.portion = one.weight / totals[{one.region, one.standing}];
  }
}

bool is_partly_drained(const Candidate& candidate) {
  return candidate.limits &&
         !(candidate.limits->drains.empty() && candidate.limits->undrains.empty());
}

void find_best(FamilyPool& pool) {
  const auto best = std::ranges::min_element(pool.candidates, {}, &Candidate::standing);
  pool.best = best->standing;
  const auto is_standby = [](const Candidate& one) { return one.standing.standby; };
  pool.standbys_cover = std::ranges::any_of(pool.candidates, is_standby) &&
                        std::ranges::any_of(pool.candidates, [](const Candidate& one) {
                          return !one.standing.drained && is_partly_drained(one);
                        });
  if (!pool.standbys_cover &&
      std::ranges::count(pool.candidates, pool.best, &Candidate::standing) == 1) {
    pool.sole = static_cast<uint16_t>(best - pool.candidates.begin());
  }
}

void mark_plain_sites(FamilyPool& pool) {
  for (FamilyPool::Site& site : pool.sites) {
    if (site.count != 1) continue;
    const Candidate& only = pool.candidates[site.first];
    site.is_plain = only.standing == pool.best && only.standing.healthy() && !only.may_move_soon &&
                    !is_partly_drained(only) && only.answer.addresses().size() == 1;
    if (!site.is_plain) continue;
    site.endpoint = only.answer.endpoint;
    site.address = only.answer.addresses().front();
    site.fingerprint = only.answer.fingerprint;
    pool.warm_from = std::max(pool.warm_from, only.slow_start().end());
  }
}

}  // namespace

void arrange(FamilyPool& pool, const model::Pool& settings, size_t region_count) {
  if (settings.policy == model::Policy::kNearest) group_by_region(pool, region_count);
  if (settings.regions.size() < settings.endpoints.size()) {
    if (settings.policy == model::Policy::kNearest) promote_local_standbys(pool);
    apportion(pool);
  }
  find_best(pool);
  mark_plain_sites(pool);

  pool.all_down = pool.best.condition == Condition::kDown;
  for (const model::Fence* fence : settings.geo.fences()) {
    pool.all_down |= pool.best_within(fence->regions).condition == Condition::kDown;
  }
}

}  // namespace gslb::steering
