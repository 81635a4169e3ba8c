#include "geo/latency/builder.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "geo/databases.h"
#include "geo/latency/draft.h"
#include "geo/latency/hold.h"

namespace gslb::geo {
namespace {

// The entries that a group lies under, the weakest first, while the estimator's order is followed.
class EnclosingEntries {
 public:
  // Forgets those of the last group at this level, and below.
  void begin(MapLevel level) {
    depth_ = static_cast<size_t>(level) - static_cast<size_t>(MapLevel::kCountry);
    for (size_t depth = depth_; depth < lists_.size(); ++depth) lists_[depth].clear();
  }
  void add(std::span<const RegionId> first) {
    if (!first.empty()) lists_[depth_].emplace_back(first.begin(), first.end());
  }

  // `around` completes the order of clients who have none by distance.
  template <typename Around>
  [[nodiscard]] RegionOrder apply(std::span<const RegionId> by_distance,
                                  const Around& around) const {
    RegionOrder order(by_distance.begin(), by_distance.end());
    for (const std::vector<RegionOrder>& level : lists_) {
      for (const RegionOrder& first : level) {
        if (order.empty()) order = around(first.front());
        put_first(first, order);
      }
    }
    return order;
  }

 private:
  std::array<std::vector<RegionOrder>, 3> lists_;
  size_t depth_ = 0;
};

// The region that the server makes for zone files' aliases comes last, and has no samples.
Geography with_regions_of(const SampleTable& samples, Geography geography) {
  CHECK(geography.regions.size() >= samples.regions().size());
  geography.regions.resize(samples.regions().size());
  return geography;
}

class MapBuilder {
 public:
  MapBuilder(const SampleTable& samples, const Geography& geography, Time now,
             const LatencyMap* previous, const HoldState& holds, BuildRules rules)
      : samples_(samples),
        geography_(with_regions_of(samples, geography)),
        now_(now),
        has_previous_(previous != nullptr),
        previous_(has_previous_ ? *previous : no_map_),
        ranking_(previous_, samples.regions(), geography_.regions),
        holds_(has_previous_ && holds.regions == samples.regions() ? holds : no_holds_),
        rules_(rules) {
    for (RegionId id = 0; id < static_cast<RegionId>(geography_.regions.size()); ++id) {
      if (is_ranked(id)) ranked_.push_back(id);
    }
    draft_ = MapDraft(ranked_.size());
  }

  MapBuild build() && {
    estimate_costs(samples_, geography_, [this](const Estimate& estimate) { weigh(estimate); });
    admit_moves(draft_, rules_.most_moved);

    map_ = {.built = std::chrono::floor<std::chrono::seconds>(now_),
            .regions = samples_.regions(),
            .lists_all_regions = true};
    next_holds_.regions = samples_.regions();
    for (size_t at = 0; at < draft_.groups.size(); ++at) write(at);
    if (rules_.keeps_unmeasured) keep_unmeasured();
    std::ranges::sort(map_.entries, {}, &MapEntry::clients);
    return {std::make_shared<const LatencyMap>(std::move(map_)), std::move(next_holds_),
            report_on(draft_, samples_, now_),
            !std::ranges::all_of(draft_.groups, &MapDraft::Group::is_admitted)};
  }

 private:
  [[nodiscard]] bool is_ranked(RegionId id) const {
    return geography_.regions[id].tier != Position::Tier::kReserved;
  }

  [[nodiscard]] RegionOrder only_ranked(RegionOrder order) const {
    std::erase_if(order, [this](RegionId id) { return !is_ranked(id); });
    return order;
  }

  [[nodiscard]] RegionOrder around(RegionId first) const {
    return only_ranked(order_around(first, geography_.regions));
  }

  [[nodiscard]] RegionOrder order_under(const EnclosingEntries& enclosing,
                                        std::span<const RegionId> by_distance) const {
    return enclosing.apply(by_distance, [this](RegionId first) { return around(first); });
  }

  // The entries of the previous map that cover a whole group.
  struct Earlier {
    std::vector<const MapEntry*> all;
    // Those between it and the level above, which no group of this build stands for.
    std::vector<const MapEntry*> between;
    const MapEntry* own = nullptr;
  };

  [[nodiscard]] Earlier earlier_entries(const MapClients& clients, MapLevel level,
                                        const IpAddress& address, Country country,
                                        std::span<const RegionId> by_distance) {
    const int strength = clients.strength();
    const int above = level == MapLevel::kCountry ? 0 : strengths_[static_cast<size_t>(level) - 1];
    strengths_[static_cast<size_t>(level)] = strength;
    Earlier earlier{ranking_.entries_for(address, country, by_distance)};
    std::erase_if(earlier.all, [&](auto* entry) { return entry->clients.strength() > strength; });
    for (const MapEntry* entry : earlier.all) {
      if (entry->clients.strength() == strength) {
        earlier.own = entry;
      } else if (entry->clients.strength() > above) {
        earlier.between.push_back(entry);
      }
    }
    return earlier;
  }

  // What had passed the hold at the last build.
  [[nodiscard]] RegionOrder held_before(const Estimate& group, const Earlier& earlier,
                                        RegionOrder inherited, std::vector<uint8_t>& waited) const {
    const auto hold = holds_.holds.find(group.clients);
    if (hold != holds_.holds.end()) {
      const RegionOrder& order = hold->second.order;
      if (order.empty() || std::ranges::is_permutation(order, ranked_)) {
        waited = hold->second.waited;
        return order.empty() ? inherited : order;
      }
    }
    if (earlier.own == nullptr || earlier.own->evidence.is_waiting) return inherited;
    RegionOrder order = under_entry(ranking_.order_of(*earlier.own), std::move(inherited));
    ranking_.restore_new_regions(group.by_distance, order);
    return order;
  }

  [[nodiscard]] RegionOrder under_entry(std::span<const RegionId> first, RegionOrder order) const {
    if (order.empty() && !first.empty()) order = around(first.front());
    put_first(first, order);
    return order;
  }

  [[nodiscard]] RegionOrder hold(const OrdersInPlay& orders, std::span<const float> costs,
                                 std::vector<uint8_t>& waited) const {
    if (rules_.is_step) return orders.held == orders.was_inherited ? orders.inherited : orders.held;
    const int builds = has_previous_ ? rules_.hold_builds : 1;
    const RegionOrder& inherited = orders.inherited.empty() ? orders.held : orders.inherited;
    if (!inherited.empty()) {
      const auto or_inherited = [&](const RegionOrder& order) -> const RegionOrder& {
        return has_previous_ && !order.empty() ? order : inherited;
      };
      return next_order({or_inherited(orders.held), or_inherited(orders.was_inherited), inherited},
                        costs, builds, waited);
    }
    // Nothing locates these clients, so they have had no order at all.
    waited.resize(1);
    if (++waited.front() < builds) return {};
    waited.clear();
    RegionOrder order =
        around(std::ranges::min(ranked_, {}, [&](RegionId id) { return costs[id]; }));
    std::ranges::stable_sort(order, {}, [&](RegionId id) { return costs[id]; });
    return order;
  }

  // In real milliseconds, so without bias. Zero where either is unknown.
  [[nodiscard]] float gain(std::span<const float> costs, std::span<const RegionId> from,
                           std::span<const RegionId> to) const {
    if (from.empty() || to.empty()) return 0;
    const double bias_km = geography_.regions[from[0]].bias_km - geography_.regions[to[0]].bias_km;
    const float saved = costs[from[0]] - costs[to[0]] + kPriorMsPerKm * static_cast<float>(bias_km);
    return std::isfinite(saved) ? saved : 0;
  }

  // The first pass: what has passed the hold.
  void weigh(const Estimate& group) {
    const MapLevel level = group.evidence.level;
    const Earlier earlier =
        earlier_entries(group.clients, level, group.address, group.country, group.by_distance);
    held_before_.begin(level);
    held_.begin(level);
    for (const MapEntry* entry : earlier.between) {
      held_before_.add(ranking_.order_of(*entry));
      if (rules_.keeps_unmeasured) held_.add(ranking_.order_of(*entry));
    }
    const RegionOrder was_inherited = order_under(held_before_, group.by_distance);
    const RegionOrder inherited = order_under(held_, group.by_distance);

    std::vector<uint8_t> waited;
    const RegionOrder before = held_before(group, earlier, was_inherited, waited);
    RegionOrder held = inherited;
    if (group.is_measured) {
      held = hold({before, was_inherited, inherited}, group.costs, waited);
      if (!waited.empty()) draft_.waited[draft_.groups.size()] = std::move(waited);
      if (level != MapLevel::kSubnet) draft_.evidence[draft_.groups.size()] = group.evidence;
    } else if (rules_.keeps_unmeasured && before != was_inherited) {
      held = before;
    }
    held_before_.add(difference_from(was_inherited, before));
    held_.add(difference_from(inherited, held));

    const RegionOrder served = only_ranked(ranking_.rank(earlier.all, group.by_distance));
    const double traffic =
        level == MapLevel::kSubnet ? samples_.subnet(group.row, now_).traffic : 0;
    draft_.add({.clients = group.clients,
                .country = group.country,
                .level = level,
                .is_measured = group.is_measured,
                .row = static_cast<uint32_t>(group.row),
                .traffic = static_cast<float>(traffic),
                .gain_by_moving = gain(group.costs, served, held),
                .gain_over_distance = gain(group.costs, group.by_distance, held)},
               group.by_distance, served, held);
  }

  // The second: its entry, if it needs one, and its hold, if the entry does not tell it.
  void write(size_t at) {
    const MapDraft::Group& group = draft_.groups[at];
    const std::span<const RegionId> by_distance = draft_.by_distance(at);
    const std::span<const RegionId> held = draft_.held(at);
    served_.begin(group.level);
    held_.begin(group.level);
    const MapEntry* kept = rules_.keeps_unmeasured ? inherit_kept_entries(at) : nullptr;

    const std::span<const RegionId> first = difference_from(
        order_under(served_, by_distance), group.is_admitted ? held : draft_.served(at));
    served_.add(first);
    if (!first.empty()) {
      Evidence evidence =
          kept != nullptr && !group.is_measured ? renumbered(kept->evidence) : evidence_at(at);
      evidence.is_waiting = !group.is_admitted;
      map_.entries.push_back({group.clients, {first.begin(), first.end()}, std::move(evidence)});
    }

    const RegionOrder inherited = order_under(held_, by_distance);
    held_.add(difference_from(inherited, held));
    const auto waited = draft_.waited.find(at);
    const bool is_waited_for = waited != draft_.waited.end();
    if (is_waited_for ||
        !std::ranges::equal(held, group.is_admitted ? under_entry(first, inherited) : inherited)) {
      next_holds_.holds[group.clients] = {{held.begin(), held.end()},
                                          is_waited_for ? waited->second : std::vector<uint8_t>()};
    }
  }

  [[nodiscard]] Evidence evidence_at(size_t at) const {
    const MapDraft::Group& group = draft_.groups[at];
    if (group.level == MapLevel::kSubnet) return evidence_of(samples_.subnet(group.row, now_));
    const auto known = draft_.evidence.find(at);
    return known != draft_.evidence.end() ? known->second : Evidence{.level = group.level};
  }

  // Returns the group's own entry in the previous map, which this build replaces.
  const MapEntry* inherit_kept_entries(size_t at) {
    const MapDraft::Group& group = draft_.groups[at];
    const IpAddress address = samples_.subnet(group.row, now_).prefix.address;
    const Earlier earlier =
        earlier_entries(group.clients, group.level, address, group.country, draft_.by_distance(at));
    for (const MapEntry* entry : earlier.between) {
      served_.add(ranking_.order_of(*entry));
      held_.add(ranking_.order_of(*entry));
    }
    if (earlier.own != nullptr) replaced_.insert(earlier.own);
    return earlier.own;
  }

  void keep_unmeasured() {
    for (const MapEntry& entry : previous_.entries) {
      if (replaced_.contains(&entry)) continue;
      MapEntry kept{entry.clients, ranking_.order_of(entry), renumbered(entry.evidence)};
      if (entry.clients.nearest) kept.clients.nearest = ranking_.id_of(*entry.clients.nearest);
      const bool has_lost_condition = entry.clients.nearest && !kept.clients.nearest;
      if (!kept.order.empty() && !has_lost_condition) map_.entries.push_back(std::move(kept));
    }
  }

  // From the previous map's regions to the table's.
  [[nodiscard]] Evidence renumbered(Evidence evidence) const {
    std::erase_if(evidence.measurements,
                  [this](const Measurement& one) { return !ranking_.id_of(one.region); });
    for (Measurement& one : evidence.measurements) one.region = *ranking_.id_of(one.region);
    return evidence;
  }

  const LatencyMap no_map_{};
  const HoldState no_holds_{};

  const SampleTable& samples_;
  Geography geography_;
  Time now_;
  bool has_previous_;
  const LatencyMap& previous_;
  MapRanking ranking_;  // Of the previous map.
  const HoldState& holds_;
  BuildRules rules_;
  RegionOrder ranked_;  // The regions that a map may put in order.

  MapDraft draft_{0};
  std::array<int, 4> strengths_{};  // By MapLevel: that of the last group.
  EnclosingEntries held_before_;
  EnclosingEntries held_;
  EnclosingEntries served_;
  std::set<const MapEntry*> replaced_;
  LatencyMap map_;
  HoldState next_holds_;
};

}  // namespace

Result<Geography> Geography::open(const AtlasSpec& spec) {
  Result<GeoDatabases> opened = GeoDatabases::open(
      spec.databases.empty() ? std::vector{bundled_database_path()} : spec.databases);
  if (!opened) return opened.error();
  const auto databases = std::make_shared<const GeoDatabases>(*std::move(opened));
  const Reading reading{.uses_registered_country = spec.uses_registered_country};
  return Geography{spec.regions, [databases, reading](const IpAddress& address) {
                     const std::optional<Location> location = databases->locate(address, reading);
                     return location ? std::optional(location->place) : std::nullopt;
                   }};
}

MapBuild build_next_map(const SampleTable& samples, const Geography& geography, Time now,
                        const LatencyMap* previous, const HoldState& holds, BuildRules rules) {
  return MapBuilder(samples, geography, now, previous, holds, rules).build();
}

MapBuild build_settled_map(const SampleTable& samples, const Geography& geography, Time now) {
  return build_next_map(samples, geography, now, nullptr, {}, {.most_moved = 1});
}

}  // namespace gslb::geo
