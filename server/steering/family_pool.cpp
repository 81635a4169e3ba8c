#include "server/steering/family_pool.h"

#include <algorithm>
#include <map>

#include "server/steering/shortcut.h"

namespace gslb::steering {
namespace {

// Orders the candidates by region, as first listed, and records where each region's begin.
void group_by_region(FamilyPool& pool, size_t region_count) {
  pool.sites.resize(region_count);
  uint16_t seen = 0;
  for (const Candidate& candidate : pool.candidates) {
    Site& site = pool.sites[candidate.region];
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
    if (candidate.standing.standby || candidate.max_share() < 1) continue;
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

// For a client who may use only the leaves that are `allowed`; nothing if there are none.
template <typename Allowed>
std::optional<Standing> best_among(const FamilyPool& pool, const Allowed& allowed) {
  std::optional<Standing> best;
  for (const Candidate& candidate : pool.candidates) {
    if (!allowed(candidate)) continue;
    Standing standing = candidate.standing;
    if (candidate.nested != nullptr) {
      const std::optional<Standing> inner =
          best_among(candidate.nested->pool(pool.family), allowed);
      if (!inner) continue;
      standing = standing.around(*inner);
    }
    best = std::min(standing, best.value_or(standing));
  }
  return best;
}

bool has_no_cap(const Candidate& candidate) { return candidate.max_share() >= 1; }

void find_best(FamilyPool& pool) {
  const auto best = std::ranges::min_element(pool.candidates, {}, &Candidate::standing);
  pool.best = best->standing;
  bool has_standby = false;
  bool has_partial_drain = false;
  bool best_is_open = false;
  for (const Candidate& one : pool.candidates) {
    has_standby |= one.standing.standby;
    has_partial_drain |= is_partly_drained(one, pool.family);
    best_is_open |= one.standing == pool.best && has_no_cap(one);
    pool.has_caps |= !has_no_cap(one);
    if (one.nested != nullptr) {
      const FamilyPool& inner = one.nested->pool(pool.family);
      pool.has_caps |= inner.has_caps;
      pool.varies |= one.nested->has_strict_rules || inner.varies;
    }
  }
  pool.varies |= !best_is_open;
  pool.standbys_cover = has_standby && has_partial_drain && !pool.is_exclusive;
  const bool has_rival = std::ranges::count(pool.candidates, pool.best, &Candidate::standing) > 1;
  if (!pool.varies && !pool.standbys_cover && (pool.is_exclusive || !has_rival)) {
    pool.sole = static_cast<uint16_t>(best - pool.candidates.begin());
  }
}

bool strands_some(const Route& route, const FamilyPool& pool,
                  std::span<const model::Confinement> confinements) {
  const auto is_down = [](std::optional<Standing> best) {
    return !best || best->condition == Condition::kDown;
  };
  if (is_down(pool.best)) return true;
  if (pool.varies && route.all_down != model::AllDown::kOpen &&
      is_down(best_among(pool, has_no_cap))) {
    return true;
  }
  return std::ranges::any_of(confinements, [&](const model::Confinement& one) {
    return is_down(best_within(pool, one.leaves));
  });
}

void plan_drawing(const Route& route, FamilyPool& pool) {
  std::span<const Candidate> rivals = pool.candidates;
  if (pool.sole && !route.has_strict_rules) rivals = rivals.subspan(*pool.sole, 1);
  const bool is_by_client_below = std::ranges::any_of(rivals, [&](const Candidate& one) {
    return one.nested != nullptr && one.nested->pool(pool.family).goes_by_client;
  });
  const bool turns_some_away = std::ranges::any_of(rivals, [&](const Candidate& one) {
    return !has_no_cap(one) || is_partly_drained(one, pool.family);
  });
  const bool picks = rivals.size() > route.answers;
  const bool by_place = picks && route.policy == model::Policy::kNearest;
  const bool by_chance = turns_some_away || (picks && route.policy == model::Policy::kWeighted);
  const bool by_subnet = route.split == model::Split::kSubnet;
  pool.goes_by_client =
      route.has_strict_rules || is_by_client_below || by_place || (by_chance && by_subnet);
  if (by_subnet) return;
  // A client whom its nearest region turns away is located more exactly than one who stays.
  const bool scopes_differ = is_by_client_below || (by_place && turns_some_away);
  pool.drawing = scopes_differ ? Drawing::kAfreshInSubnet : Drawing::kAfresh;
}

// An endpoint is as well as its better family, or A and AAAA would name different ones.
void judge_families_together(Route& route) {
  auto& [ipv4, ipv6] = route.pools;
  for (size_t index = 0; index < std::min(ipv4.candidates.size(), ipv6.candidates.size());
       ++index) {
    Standing& one = ipv4.candidates[index].standing;
    Standing& other = ipv6.candidates[index].standing;
    one = other = std::min(one, other);
  }
}

}  // namespace

void arrange(Route& route, const model::Pool& settings, model::EndpointId first_leaf,
             size_t region_count) {
  for (const Family family : kFamilies) route.pools[static_cast<size_t>(family)].family = family;
  if (settings.exclusive) judge_families_together(route);
  const std::vector<model::Confinement> confinements = confinements_of(settings, first_leaf);
  for (const Family family : kFamilies) {
    FamilyPool& pool = route.pools[static_cast<size_t>(family)];
    pool.is_exclusive = settings.exclusive;
    if (pool.candidates.empty()) continue;
    if (model::ranks_regions(settings.policy)) group_by_region(pool, region_count);
    if (!settings.nested.empty() || settings.regions.size() < settings.endpoints.size()) {
      if (model::ranks_regions(settings.policy)) promote_local_standbys(pool);
      apportion(pool);
    }
    find_best(pool);
    pool.all_down = strands_some(route, pool, confinements);
    plan_drawing(route, pool);
    plan_shortcut(route, family);
  }
}

std::optional<Standing> best_within(const FamilyPool& pool, const model::LeafSet& leaves) {
  return best_among(pool, [&](const Candidate& one) {
    return one.nested != nullptr || leaves[one.answer.endpoint];
  });
}

}  // namespace gslb::steering
