#include "server/steering/shortcut.h"

#include <algorithm>
#include <utility>

namespace gslb::steering {
namespace {

// Whether its weight alone keeps it within its max_share.
bool cap_is_slack(const Route& route, const FamilyPool& pool, const Candidate& capped) {
  if (capped.max_share() >= 1) return true;
  double peers = 0;
  for (const Candidate& peer : route.peers_of(capped, pool.family)) {
    if (peer.standing != pool.best && !peer.standing.standby) return false;
    if (peer.standing == pool.best) peers += peer.weight;
  }
  return capped.weight <= capped.max_share() * peers;
}

// Whether a client needs no more than the policy, if its region is at ease.
bool is_calm(const Route& route, const FamilyPool& pool) {
  return pool.best.healthy() && !pool.varies &&
         std::ranges::all_of(pool.candidates, [&](const Candidate& one) {
           return !is_partly_drained(one, pool.family) && cap_is_slack(route, pool, one);
         });
}

class ShortcutPlanner {
 public:
  ShortcutPlanner(Route& route, Family family)
      : route_(route),
        pool_(route.pools[static_cast<size_t>(family)]),
        shortcut_(route.shortcuts[static_cast<size_t>(family)]),
        is_calm_(is_calm(route, pool_)) {}

  void plan() {
    for (const Candidate& one : pool_.candidates) wait_until(one.slow_start().end());
    if (!pool_.sites.empty() && !pool_.sole) return plan_by_region();
    if (!is_calm_ || route_.has_strict_rules) return;

    std::span<const Candidate> peers = pool_.candidates;
    if (pool_.sole || route_.policy == model::Policy::kFailover) {
      peers = {&*std::ranges::find(peers, pool_.best, &Candidate::standing), 1};
    }
    if (const Shortcut* inner = sole_nested(peers)) {
      const Time own = std::exchange(shortcut_, *inner).warm_from;
      wait_until(own);
    } else {
      shortcut_.draw = draw_among(peers);
    }
  }

 private:
  void plan_by_region() {
    shortcut_.sites = pool_.sites.data();
    shortcut_.candidates = pool_.candidates.data();
    shortcut_.atlas_view = route_.atlas_view;
    const model::GeoRules& rules = route_.geo;
    if (rules.networks || rules.countries || rules.continents || !rules.rare.is_default()) {
      shortcut_.rules = &rules;
    }
    for (Site& site : pool_.sites) {
      const auto peers = std::span(pool_.candidates).subspan(site.first, site.count);
      if (peers.size() == 1 && is_plain(peers.front())) {
        const SteeredAnswer& answer = peers.front().answer;
        site.way = Site::Plain{answer.addresses().front(), answer.endpoint};
      } else if (is_calm_) {
        site.way = draw_in_site(peers);
      }
    }
  }

  Draw draw_in_site(std::span<const Candidate> peers) {
    const Shortcut* inner = sole_nested(peers);
    if (inner == nullptr || inner->sites != nullptr) return draw_among(peers);
    wait_until(inner->warm_from);
    return inner->draw;
  }

  [[nodiscard]] bool is_plain(const Candidate& only) const {
    return only.standing == pool_.best && only.standing.healthy() && !only.may_move_soon &&
           !is_partly_drained(only, pool_.family) && only.max_share() >= 1 &&
           only.answer.addresses().size() == 1;
  }

  // That of the nested pool which gets all of the clients of these peers, if one does.
  [[nodiscard]] const Shortcut* sole_nested(std::span<const Candidate> peers) const {
    if (std::ranges::count(peers, pool_.best, &Candidate::standing) != 1) return nullptr;
    const Route* nested = std::ranges::find(peers, pool_.best, &Candidate::standing)->nested;
    return nested == nullptr ? nullptr : &nested->shortcut(pool_.family);
  }

  [[nodiscard]] Draw draw_among(std::span<const Candidate> peers) const {
    return {peers.data(), static_cast<uint16_t>(peers.size()), pool_.best, pool_.drawing};
  }

  void wait_until(Time warm) { shortcut_.warm_from = std::max(shortcut_.warm_from, warm); }

  const Route& route_;
  FamilyPool& pool_;
  Shortcut& shortcut_;
  bool is_calm_;
};

}  // namespace

void plan_shortcut(Route& route, Family family) {
  if (route.answers == 1) ShortcutPlanner(route, family).plan();
}

}  // namespace gslb::steering
