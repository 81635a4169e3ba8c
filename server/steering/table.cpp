#include "server/steering/table.h"

#include <algorithm>

#include "server/steering/choice.h"
#include "server/steering/route_builder.h"

namespace gslb::steering {
namespace {

constexpr size_t kSitesFetched = 8;
constexpr size_t kPeersFetched = 4;

Decision decision_for(const SteeredAnswer& answer, uint32_t ttl) noexcept {
  return {.answer = &answer,
          .ttl = ttl,
          .endpoint = answer.endpoint,
          .addresses = answer.addresses(),
          .fingerprint = answer.fingerprint};
}

Placement place(const Shortcut& shortcut, const geo::Atlas& whole, const Client& client) noexcept {
  const geo::Atlas& atlas = whole.view(shortcut.atlas_view);
  const auto [area, scope] = atlas.nearest(client.address());
  const model::MatchedRules rules = shortcut.rules == nullptr
                                        ? model::MatchedRules()
                                        : model::match_rules(*shortcut.rules, atlas.spec(), *area);
  const std::span<const geo::RegionId> order =
      rules.preferred == nullptr ? area->ranking : rules.preferred->regions;
  if (order.empty() || !rules.allows(order.front())) return {.by = &shortcut};
  return {&shortcut, &shortcut.sites[order.front()], order.front(), rules.fence != nullptr, scope};
}

// For something that may lie across two cache lines, but no more.
template <typename T>
void prefetch_object(const T& object) noexcept {
  __builtin_prefetch(&object);
  __builtin_prefetch(reinterpret_cast<const char*>(&object + 1) - 1);
}

void prefetch_peers(const Draw& draw) noexcept {
  for (const Candidate& peer : draw.peers().first(std::min<size_t>(draw.count, kPeersFetched))) {
    prefetch_object(peer);
  }
}

// Follows a route's Shortcut to the decision that Choice would make.
class PlainDescent {
 public:
  PlainDescent(const Table& table, const geo::Atlas& atlas, const Route& route,
               const Client& client) noexcept
      : table_(table), atlas_(atlas), route_(route), client_(client) {}

  // It has no answer when something is in the way.
  Decision decide(Family family, const Placement& known) noexcept {
    for (const Shortcut* shortcut = &route_.shortcut(family);;) {
      if (table_.now < shortcut->warm_from) return {};
      const Draw* draw = &shortcut->draw;
      if (shortcut->sites != nullptr) {
        const Placement placed = known.by == shortcut ? known : place_now(*shortcut);
        if (placed.site == nullptr) return {};
        scope_ = std::max(scope_, placed.scope);
        draw = std::get_if<Draw>(&placed.site->way);
        if (draw == nullptr) return from_plain_site(placed);
        // A fence binds the pools below as well.
        if (placed.is_fenced) return {};
      }
      const Candidate* chosen = favourite_among(*draw);
      if (chosen == nullptr) return {};
      if (chosen->nested == nullptr) return from_leaf(*chosen);
      shortcut = &chosen->nested->shortcut(family);
    }
  }

 private:
  [[nodiscard]] Placement place_now(const Shortcut& shortcut) const noexcept {
    // One of these is needed next, and they can arrive while the client is located.
    for (size_t id = 0; id < std::min(table_.regions.size(), kSitesFetched); id += 2) {
      __builtin_prefetch(&shortcut.sites[id]);
    }
    return place(shortcut, atlas_, client_);
  }

  const Candidate* favourite_among(const Draw& draw) noexcept {
    prefetch_peers(draw);
    SubnetDice dice(client_, draw.drawing);
    const Candidate* drawn = dice.draw(draw.peers(), [&](const Candidate& one) {
      return one.standing == draw.standing ? one.weight : 0;
    });
    scope_ = std::max(scope_, dice.scope());
    return drawn;
  }

  [[nodiscard]] Decision from_plain_site(const Placement& placed) const noexcept {
    if (!table_.regions[placed.region].at_ease) return {};
    const Site::Plain& plain = *std::get_if<Site::Plain>(&placed.site->way);
    const std::span addresses(&plain.address, 1);
    return {.answer = &placed.by->candidates[placed.site->first].answer,
            .ttl = route_.ttl,
            .scope = client_.subnet ? scope_ : uint8_t{0},
            .endpoint = plain.endpoint,
            .addresses = addresses,
            .fingerprint = fingerprint_of(addresses, {})};
  }

  [[nodiscard]] Decision from_leaf(const Candidate& leaf) const noexcept {
    if (!table_.regions[leaf.region].at_ease) return {};
    Decision decision = decision_for(leaf.answer, leaf.may_move_soon ? route_.min_ttl : route_.ttl);
    if (client_.subnet) decision.scope = scope_;
    return decision;
  }

  const Table& table_;
  const geo::Atlas& atlas_;
  const Route& route_;
  const Client& client_;
  uint8_t scope_ = 0;
};

// In one order, so that a set has one fingerprint and needs signing once.
void merge(const Picks& picks, MergedAddresses& merged, Decision& decision) noexcept {
  for (const Candidate* leaf : picks) {
    for (const IpAddress& address : leaf->answer.addresses()) {
      if (!merged.full() && std::ranges::find(merged, address) == merged.end()) merged.add(address);
    }
  }
  std::ranges::sort(merged);
  decision.addresses = merged;
  decision.fingerprint = fingerprint_of(merged, {});
}

// One whole decision. Only here, at the outermost level, does all_down apply.
class Verdict {
 public:
  Verdict(Question question, const Route& route) noexcept : asked_(question), route_(route) {
    const FamilyPool& pool = route.pool(asked_.family);
    if (pool.has_caps && (pool.varies || route.has_strict_rules)) lift_caps_if_stranded();
    Choice choice(asked_, route);
    const std::optional<Standing> standing = choice.standing();
    all_down_ = !standing || standing->condition == Condition::kDown;
    // Fallback addresses lie in no region, so a client under a strict rule is never sent to them.
    if (all_down_ && pool.fallback && !choice.has_strict_rule()) {
      fallback_ = pool.fallback.get();
    } else if (standing && !(all_down_ && route.all_down == model::AllDown::kServfail)) {
      choice.pick(picks_);
    }
  }

  [[nodiscard]] Decision decision(MergedAddresses* merged) const noexcept {
    Decision decision{.ttl = route_.min_ttl};
    if (fallback_ != nullptr) decision = decision_for(*fallback_, route_.min_ttl);
    if (!picks_.empty()) {
      const auto may_move = [](const Candidate* leaf) { return leaf->may_move_soon; };
      const bool is_steady = !all_down_ && std::ranges::none_of(picks_, may_move);
      // Clients take turns among them, and so do the counts of answers.
      const Candidate* one = picks_.begin()[(picks_.size() * uint64_t{asked_.client.nonce}) >> 32];
      decision = decision_for(one->answer, is_steady ? route_.ttl : route_.min_ttl);
      if (picks_.size() > 1 && merged != nullptr) merge(picks_, *merged, decision);
    }
    if (asked_.client.subnet) decision.scope = asked_.scope;
    return decision;
  }

  Trace trace() {
    Trace trace{.decision = decision(nullptr),
                .given = {picks_.begin(), picks_.end()},
                .all_down = all_down_,
                .hashed = asked_.hashed,
                .caps_lifted = asked_.caps_lifted};
    Choice(asked_, route_).explain(trace, !picks_.empty(), Obstacle::kNone);
    if (picks_.empty()) trace.levels.front().method = Method::kAllDownRule;
    return trace;
  }

 private:
  // Rather than fail open to what is known to be dead, a client may have more of what is not.
  void lift_caps_if_stranded() noexcept {
    const std::optional<Standing> capped = Choice(asked_, route_).standing();
    if (capped && (capped->healthy() || route_.all_down != model::AllDown::kOpen)) return;
    asked_.caps_lifted = true;
    const std::optional<Standing> lifted = Choice(asked_, route_).standing();
    asked_.caps_lifted = lifted != capped;
  }

  Question asked_;
  const Route& route_;
  bool all_down_ = false;
  const SteeredAnswer* fallback_ = nullptr;
  Picks picks_;
};

}  // namespace

Decision Table::decide(const geo::Atlas& atlas, model::ServiceId service, Family family,
                       const Client& client, MergedAddresses* merged,
                       const Placement& placed) const noexcept {
  const Route& route = *routes[service];
  Decision decision = PlainDescent(*this, atlas, route, client).decide(family, placed);
  if (decision.answer == nullptr) {
    decision = Verdict({*this, atlas, family, client}, route).decision(merged);
  }
  return decision;
}

// Each loop needs what the one before has started to load.
void Table::look_ahead(const geo::Atlas& atlas, std::span<const Upcoming> batch) const noexcept {
  for (const auto& [service, family, client, placement] : batch) {
    const Route& route = *routes[service];
    placement->by = &route.shortcut(family);
    __builtin_prefetch(&route.ttl);
    prefetch_object(*placement->by);
  }
  // The caller has asked for the index of the plain atlas, and a latency map has its own.
  for (const Upcoming& one : batch) {
    const Shortcut& shortcut = *one.placement->by;
    if ((shortcut.atlas_view & geo::ViewSpec::kByLatency) == 0) continue;
    atlas.view(shortcut.atlas_view).prefetch_index(one.client->address());
  }
  for (const Upcoming& one : batch) {
    const Shortcut& shortcut = *one.placement->by;
    if (shortcut.sites != nullptr) atlas.view(shortcut.atlas_view).prefetch(one.client->address());
    if (shortcut.rules != nullptr) prefetch_object(*shortcut.rules);
    prefetch_peers(shortcut.draw);
  }
  for (const Upcoming& one : batch) {
    Placement& placement = *one.placement;
    if (placement.by->sites == nullptr) continue;
    placement = place(*placement.by, atlas, *one.client);
    __builtin_prefetch(placement.site);
  }
  for (const Upcoming& one : batch) {
    const Site* site = one.placement->site;
    if (const Draw* draw = site ? std::get_if<Draw>(&site->way) : nullptr) prefetch_peers(*draw);
  }
}

Trace Table::explain(const geo::Atlas& atlas, model::ServiceId service, Family family,
                     const Client& client) const {
  return Verdict({*this, atlas, family, client}, *routes[service]).trace();
}

}  // namespace gslb::steering
